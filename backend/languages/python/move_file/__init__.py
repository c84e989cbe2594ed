"""Following a moved file or folder in Python."""
