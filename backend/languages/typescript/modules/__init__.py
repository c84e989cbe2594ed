"""Module specifiers: where they stand, what they resolve to, and how the project would spell a new one."""
