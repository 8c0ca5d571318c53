"""Verified copies of friends' stores."""
