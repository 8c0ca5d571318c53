"""The trust book, `node.db`: who is known, what this node has granted, and what it holds."""
