"""Renaming in Python."""

from pando.backend.languages.python.renaming.planner import PythonRenaming

IMPLEMENTATION = PythonRenaming
