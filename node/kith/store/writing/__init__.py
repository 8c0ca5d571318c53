"""Changes to a store, which keep its rows, indexes and manifest in step."""
