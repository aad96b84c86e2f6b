"""MCP servers whose tools a project's agents may call. Only ``client`` imports the SDK."""
