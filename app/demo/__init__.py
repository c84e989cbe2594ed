"""`pando demo`: a small project, and two scripted agents that work on it."""
