"""The tools behind the workstation's panes. They are the person's alone."""
