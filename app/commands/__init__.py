"""The commands. A module `file_stats` that defines `command` is `pando file-stats`."""
