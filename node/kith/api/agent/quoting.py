"""Makes citations of lines that an assistant has read, where no search gave it a handle for them."""

import re
from contextlib import closing

from kith.api.locating import locate, opened_document
from kith.api.parts import Parts
from kith.errors import BadInputError
from kith.search.citations import cite
from kith.search.respondent import LocalRespondent
from kith.search.results import Citation, Score
from kith.store.content import chunks

_MOST_PASSAGES = 10
_PLACE = re.compile(r"(.+?)(?: lines)?[ :]([0-9]{1,9})(?:[:-]([0-9]{1,9}))?", re.DOTALL)


def split_place(place: str) -> tuple[str, int, int]:
    """`store:/path 10:20`, as replies write it, becomes an address, a first line and a last."""
    if not (found := _PLACE.fullmatch(place.strip())):
        raise BadInputError(f'{place[:80]} cannot be cited. Give a handle, or a path and lines as "/a.md 10:20".')
    return found[1], int(found[2]), int(found[3] or found[2])


def quote(parts: Parts, address: str, stores: list[str], first: int, last: int) -> list[Citation]:
    """The passages that hold any of these lines, with their proofs. No peer is asked."""
    place, id = locate(parts, address, stores, False)
    with opened_document(parts, place, id) as (snapshot, stored):
        cuts = chunks.cuts(snapshot, stored.number, 0, stored.record.chunks)
        begun = [chunk for chunk, cut in cuts.items() if cut.first_line <= last]
        read = chunks.read(snapshot, begun[-_MOST_PASSAGES - 1 :])
        wanted = [chunk for chunk in begun if chunk in read and read[chunk].record.last_line >= first]
        store = snapshot.store
    if not 1 <= len(wanted) <= _MOST_PASSAGES:
        raise BadInputError(f"Lines {first}:{last} of {address} hold no text, or too much. Cite just the evidence.")
    citations = []
    with closing(LocalRespondent(store, place.lineage)) as respondent:
        for hit in respondent.hits(wanted).values():
            citations.append(citation := cite(hit, Score(0, None, None)))
            citation.proof = hit.proof()
    return citations
