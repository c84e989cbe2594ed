"""A project's store, open for use: capture, views, drafts, identity and the index."""
