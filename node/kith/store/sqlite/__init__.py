"""SQLite's plumbing: connections, transactions, migrations and packed blobs."""
