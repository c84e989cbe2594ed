"""What is special to each language server, and to its language."""
