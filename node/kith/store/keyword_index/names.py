"""Finds the documents that have a name with all of a query's words."""

from collections.abc import Sequence

from kith.store.keyword_index.postings import Ids, parse_ids, quoted
from kith.store.keyword_index.writing import NAME_BITS, SIZE_BITS
from kith.store.store import Snapshot
from kith_protocol.names import Wanted

_FEW = 20


def named(snapshot: Snapshot, wanted: Sequence[Wanted]) -> tuple[Ids, Ids]:
    """For each such name, its document and its count of words. Some of the query's words may be in its folder."""
    words = [_any_form(word) for word in wanted if not word.optional]
    all_words, run_together = " AND ".join(words), ""
    if all(word.spellings for word in wanted):
        run_together = f" OR name : {quoted([''.join(word.spellings[0] for word in wanted)])}"
    found = "SELECT group_concat(rowid) FROM names(?)"
    rowids = parse_ids(snapshot.db.execute(found, (all_words + run_together,)).get)
    if len(rowids) > _FEW:  # then leave out those that have all the words only in their folder
        narrower = f"{all_words} AND name : ({' OR '.join(words)}){run_together}"
        rowids = parse_ids(snapshot.db.execute(found, (narrower,)).get)
    return rowids >> (NAME_BITS + SIZE_BITS), rowids & ((1 << SIZE_BITS) - 1)


def has_any(snapshot: Snapshot, wanted: Sequence[Wanted]) -> bool:
    """Whether any name, with its folder, has all of these words."""
    return bool(snapshot.db.execute("SELECT 1 FROM names(?) LIMIT 1", (" AND ".join(map(_any_form, wanted)),)).get)


def _any_form(word: Wanted) -> str:
    forms = [" AND ".join(quoted([stem]) for stem in form) for form in dict.fromkeys(word.forms)]
    return f"({' OR '.join([*forms, *(f'{quoted([start])} *' for start in word.starts)])})"
