"""The tools. Every module here, or in a folder below, that defines `TOOLS` is served."""
