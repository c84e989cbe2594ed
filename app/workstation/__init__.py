"""The workstation: the Textual application and its screens."""
