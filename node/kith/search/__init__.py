"""From a query to citations: parsing, the one ranker, excerpts."""
