"""Inserting, moving and transforming the nodes of a described language."""
