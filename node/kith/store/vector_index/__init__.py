"""The vector index: int8 vectors, found through an IVF index of binary codes."""
