"""Languages whose structure comes from a grammar and one small description."""
