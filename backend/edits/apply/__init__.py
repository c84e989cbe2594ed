"""Carrying a planned rewrite out: new bytes, new trees, and the IDs that survive."""
