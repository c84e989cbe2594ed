"""The type checkers that a project brings along: how to tell that it uses one, start it and read what it prints."""
