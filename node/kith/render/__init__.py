"""Turns a document into what the web page shows: trees of elements, a part at a time, and pictures of pages."""
