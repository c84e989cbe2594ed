"""Making specifiers and settings follow a moved file."""
