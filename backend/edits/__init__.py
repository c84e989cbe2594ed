"""Planners and the one edit pipeline."""
