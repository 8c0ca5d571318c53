"""Asking as people do: what stands between a typed search and the ranker, which takes only words and exact filters."""
