"""What Python code does when it runs, and in which order modules load."""
