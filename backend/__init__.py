"""Everything that knows no terminal."""
