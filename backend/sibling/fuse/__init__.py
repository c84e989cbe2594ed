"""The FUSE mount in front of the sibling's files. Its process imports nothing else of Pando."""
