"""The MCP server's transports."""
