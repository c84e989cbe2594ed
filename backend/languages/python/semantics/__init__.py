"""What the names of a program stand for."""
