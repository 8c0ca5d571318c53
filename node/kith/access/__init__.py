"""The trust book, and the rules of who may read what. Nothing here uses the network."""
