"""Answers peers: listens, authorises each request, and replies."""
