"""What frameworks and tools find by name, and the strings of theirs that can be followed."""
