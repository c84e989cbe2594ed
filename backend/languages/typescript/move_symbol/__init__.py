"""Moving a top-level declaration to another module."""
