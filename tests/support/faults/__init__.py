"""The seeded fault suite. test_faults.py runs a slice of it, and `make soak ONLY=faults` the whole."""
