"""Measurements of the running product. `make bench` runs them all; `make bench ONLY=name` runs one module."""
