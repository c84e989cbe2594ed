"""One module for each select, or family of selects."""
