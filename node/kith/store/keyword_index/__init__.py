"""The inverted index: terms, postings, and the per-chunk columns that BM25 needs."""
