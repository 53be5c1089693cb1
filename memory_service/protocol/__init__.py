"""Types, limits and errors: the one definition behind HTTP, MCP, the client and OpenAPI."""
