"""Deleting symbols in Python."""

from pando.backend.languages.python.deleting.planner import PythonDeleting

IMPLEMENTATION = PythonDeleting
