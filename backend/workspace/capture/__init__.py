"""Reading a checkout into the store."""
