"""The project's own checks, run on each review, and the search for the edit that broke one."""
