"""From files, pages and notes to documents in a store."""
