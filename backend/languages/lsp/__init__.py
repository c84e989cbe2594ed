"""A client for language servers. It knows no server and no language."""
