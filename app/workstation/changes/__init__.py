"""The Changes screen: each fork's conflicts, drafts and kept work."""
