"""Searching the text of the workspace."""
