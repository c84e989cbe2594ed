"""`pando demo`: a small project, and a scripted client that works on it."""
