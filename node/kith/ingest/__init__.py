"""From files, pages and notes to documents: sources, extraction, chunking and embedding."""
