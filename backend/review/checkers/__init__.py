"""Running the checkers that a project brings along, on the tree that is being built."""
