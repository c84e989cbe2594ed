"""The program as nodes and edges, and the chains of calls that walk it."""
