"""Shell commands that run in the sibling."""
