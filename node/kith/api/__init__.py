"""The operations that every front calls. `node.py` lists them all, and `parts.py` holds what they work on."""
