"""The tools. Every `Tool` of a module here, or in a folder below, is served."""
