"""Deleting symbols in Python."""
