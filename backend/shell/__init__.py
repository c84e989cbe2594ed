"""The sibling folder, and the shell jobs that run in it."""
