"""The ways in: each parses a request, calls `Node` and renders the answer."""
