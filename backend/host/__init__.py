"""The per-workspace process, its socket and its client."""
