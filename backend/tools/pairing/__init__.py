"""What the person is shown of the agents' work as it happens. All of it lasts as long as the host."""
