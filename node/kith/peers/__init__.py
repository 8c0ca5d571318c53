"""Other nodes: the trust book, the transport, answering, asking and mirroring."""
