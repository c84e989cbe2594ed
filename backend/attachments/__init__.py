"""Files that the person hands to agents, and the commands that read them."""
