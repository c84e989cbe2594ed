"""Telling what became of each file and node when only the text before and after is known."""
