"""The Model Context Protocol server. `docs/mcp.md` is the guide."""
