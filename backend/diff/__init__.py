"""Differences between lines, files and trees, and three-way merges of them."""
