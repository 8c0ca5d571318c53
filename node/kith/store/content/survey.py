"""What there is to filter by in a store: its tags, types, folders, authors and dates."""

from collections import Counter
from typing import Any

from msgspec import json

from kith.store.content import documents, facets, places
from kith.store.store import Snapshot
from kith_protocol.manifest import DocumentRecord
from kith_protocol.messages import MOST_SURVEYED, Filters, Surveyed, Tally

_FOLDER_DEPTH = 3
_LONGEST_NAME = 200


def survey(snapshot: Snapshot, tests: tuple[Filters, ...] = (), *, tallies: bool = True) -> Surveyed:
    """Also counts the documents that pass each of `tests`."""
    facets.check_cost(*tests, times=2)  # a search's filters together, and then each alone
    db, passing = snapshot.db, tuple(facets.count_passing(snapshot.db, each) for each in tests)
    oldest, newest = db.execute("SELECT (SELECT min(date) FROM documents), (SELECT max(date) FROM documents)").get
    found: dict[str, Any] = snapshot.store.derived(snapshot, _tallies) if tallies else {}
    return Surveyed(snapshot.state.documents, oldest, newest, passing, **found)


def _tallies(snapshot: Snapshot, held: object, since: int) -> dict[str, tuple[Tally, ...]]:
    counted = {
        "tags": _counts(snapshot, ("tag",)),
        "types": _counts(snapshot, ("type",)),
        "authors": _counts(snapshot, facets.AUTHOR_KEYS),
        "folders": places.folder_sizes(snapshot.db, _FOLDER_DEPTH),
    }
    return {
        kind: tuple(Tally(*each) for each in counts.most_common(MOST_SURVEYED) if len(each[0]) <= _LONGEST_NAME)
        for kind, counts in counted.items()
    }


def _counts(snapshot: Snapshot, keys: tuple[str, ...]) -> Counter[str]:
    """Facets are kept folded, so each is named as one of its documents spells it."""
    rows = snapshot.db.execute(
        """SELECT value, count(DISTINCT document) AS size, min(document) FROM facets
           WHERE key IN (SELECT value FROM json_each(?)) GROUP BY value ORDER BY size DESC LIMIT ?""",
        (json.encode(keys).decode(), MOST_SURVEYED),
    ).fetchall()
    spellings: dict[tuple[str, str], str] = {}
    for stored in documents.numbered(snapshot, list({first for _, _, first in rows})).values():
        spellings |= _spellings(stored.record)
    return Counter({spellings.get((keys[0], value), value): size for value, size, _ in rows if value})


def _spellings(record: DocumentRecord) -> dict[tuple[str, str], str]:
    credited = record.metadata.get("creator", [])
    names = [credited] if isinstance(credited, str) else credited
    described = facets.described(record.tags, [("creator", name) for name in names])
    return dict(zip(described, [*record.tags, *names], strict=True))
