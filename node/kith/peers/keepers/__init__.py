"""Keepers: nodes that stay on, and answer for stores whose origins are asleep."""
