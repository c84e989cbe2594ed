"""The inbox: all that needs the person."""
