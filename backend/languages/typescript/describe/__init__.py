"""Describing symbols in the compiler's words."""
