"""What the checker knows: symbols, relationships, diagnostics and imports."""
