"""The sibling's own git repository."""
