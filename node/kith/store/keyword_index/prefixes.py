"""Narrows a pass over a store's text to the documents that have certain words."""

from collections.abc import Sequence

from kith.store.store import Snapshot


def documents_with_prefixes(snapshot: Snapshot, prefixes: Sequence[str]) -> set[int]:
    """The numbers of the documents that have a term which begins with one of these, given in lower-case ASCII."""
    matching = "SELECT DISTINCT document FROM chunks WHERE id IN (SELECT rowid FROM keywords WHERE keywords MATCH ?)"
    return {number for (number,) in snapshot.db.execute(matching, (" OR ".join(f"{each}*" for each in prefixes),))}
