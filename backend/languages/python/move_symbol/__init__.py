"""Moving a top-level definition to another module."""
