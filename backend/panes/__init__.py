"""What the workstation's panes show, worked out in the host."""
