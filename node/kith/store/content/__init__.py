"""What a store holds: documents, their text, chunks, facets and links; notes' versions; and sources."""
