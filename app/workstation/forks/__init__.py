"""The list of forks, and the copies of their drafts."""
