"""The files themselves: offering them, serving only the bytes that were signed, and fetching them in pieces."""
