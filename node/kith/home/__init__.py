"""A node's home on disk: where it is, its settings, its key and its locks."""
