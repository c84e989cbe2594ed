"""What is in a file, found by streaming it. It needs no workspace."""
