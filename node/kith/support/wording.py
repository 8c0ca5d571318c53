"""Phrases that several messages share."""

from collections.abc import Sequence


def first_few(names: Sequence[str], most: int) -> str:
    """As in `a, b, c and 12 more`."""
    named = ", ".join(names[:most])
    return f"{named} and {len(names) - most:,} more" if len(names) > most else named
