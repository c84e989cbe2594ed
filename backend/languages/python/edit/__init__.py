"""What the planners of parameter changes, deletions and moves have in common."""
