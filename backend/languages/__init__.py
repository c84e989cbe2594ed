"""Languages behind one interface."""
