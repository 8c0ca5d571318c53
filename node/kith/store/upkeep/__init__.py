"""Checking a store, and returning its free space."""
