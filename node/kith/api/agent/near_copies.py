"""Finds the notes that a new one nearly repeats, since an assistant forgets what it wrote in another conversation."""

import re

from kith.api.node import Node
from kith.errors import NotFoundError
from kith.notes.writing import Written

_WORD = re.compile(r"\w+")
_QUERY_WORDS = 120
_CANDIDATES = 6
_SHARED_WORDS = 0.6  # Jaccard's index of the two notes' words


def near_copies(node: Node, written: Written, body: str) -> list[str]:
    """The paths of such notes in the same store."""
    words = _WORD.findall(body.lower())
    if not words:
        return []
    query = " ".join(word[:64] for word in words[:_QUERY_WORDS])
    hits = node.search(query, stores=[written.store], limit=_CANDIDATES, peers=False, proofs=False).citations
    paths = [path for hit in hits for path in (hit.path, *(copy.path for copy in hit.also_in))]
    others = [path for path in dict.fromkeys(paths) if path != written.path]
    return [path for path in others if _repeats(node, written.store, path, set(words))]


def _repeats(node: Node, store: str, path: str, words: set[str]) -> bool:
    try:
        document = node.get(path, store=store)
    except NotFoundError:  # deleted since the search
        return False
    theirs = set(_WORD.findall(document.text.lower()))
    return document.version is not None and len(words & theirs) >= _SHARED_WORDS * len(words | theirs)
