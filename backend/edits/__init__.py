"""The one pipeline by which the program changes, and its planners."""
