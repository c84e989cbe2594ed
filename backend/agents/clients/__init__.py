"""Connecting agents' clients to a project, by changing their own settings files."""
