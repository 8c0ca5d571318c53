"""The daemon's HTTP side: the REST API, MCP, and the web page."""
