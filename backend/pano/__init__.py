"""The board that all of a user's workspaces share, and the tasks between people and agents."""
