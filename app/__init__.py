"""The entry point, the commands and the workstation."""
