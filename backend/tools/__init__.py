"""One file per tool, and the registry that serves them to every front end."""
