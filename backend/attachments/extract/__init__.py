"""The text of documents, read by libraries in a child process with limits."""
