"""Asks peers: searches, reads, joins and withdraws."""
