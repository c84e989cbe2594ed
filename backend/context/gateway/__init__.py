"""Outside MCP servers."""
