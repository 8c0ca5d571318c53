"""Notes: documents that exist only in a store, with their versions, diffs and dumps."""
