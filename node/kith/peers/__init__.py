"""Other nodes: the trust book, the libp2p transport, answering, asking and mirroring."""
