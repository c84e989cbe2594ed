"""Giving the Pano's tasks to agents, and following them until their work lands."""
