"""Changing parameters in Python."""

from pando.backend.languages.python.parameters.planner import PythonParameters

IMPLEMENTATION = PythonParameters
