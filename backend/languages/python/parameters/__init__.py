"""Changing parameters in Python."""
