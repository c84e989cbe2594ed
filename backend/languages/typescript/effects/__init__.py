"""What TypeScript and JavaScript do when they run, and in which order modules load."""
