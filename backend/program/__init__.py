"""Capture, the workspace, identity and the semantic index."""
