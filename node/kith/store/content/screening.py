"""Tries filters on passages that lie in no store here, such as a peer's hits, by the SQL that a store uses."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import apsw
from msgspec import json, structs

from kith.store.content import facets
from kith.store.content.dates import date_of
from kith.store.content.paths import rooted
from kith_protocol.manifest import ChunkRecord, DocumentRecord
from kith_protocol.messages import Clause, Condition, Filters
from kith_protocol.terms import words

_TABLES = """CREATE TABLE documents (number INTEGER PRIMARY KEY, id, path, date);
             CREATE TABLE facets (key, value, document, PRIMARY KEY (document, key, value))"""


class Shown(NamedTuple):
    """All that is known of a document: its record, and one of its chunks."""

    record: DocumentRecord
    chunk: ChunkRecord


def may_pass(filters: Filters, shown: Sequence[Shown]) -> list[bool]:
    """False for each that is sure to fail. What only the rest of a document or its store could tell is let pass."""
    if filters == facets.NO_FILTERS:
        return [True] * len(shown)
    clauses = [each for clause in filters.clauses if (each := _decidable(clause))]
    passing = passing_records(structs.replace(filters, clauses=tuple(clauses)), [each.record for each in shown])
    unwanted = [condition for clause in filters.clauses if clause.negated for condition in clause.any_of]
    return [
        number in passing and not any(_plainly_meets(each, condition) for condition in unwanted)
        for number, each in enumerate(shown)
    ]


def passing_records(filters: Filters, records: Sequence[DocumentRecord]) -> set[int]:
    """The places in the list of those that pass filters which need no text."""
    with closing(apsw.Connection(":memory:")) as db:
        db.execute(_TABLES)
        for number, record in enumerate(records):
            date = date_of(record)
            db.execute("INSERT INTO documents VALUES (?, ?, ?, ?)", (number, record.id, record.path, date.moment))
            facets.replace(db, number, facets.of_record(record, date))
        return set(json.decode(f"[{facets.passing(db, filters) or ''}]"))


def _decidable(clause: Clause) -> Clause | None:
    """As much of a clause as a record decides.

    Words may lie in any chunk. A path is read more loosely where it finds nothing, as it might among a few documents,
    so `-path:/rust` would cost them /rustic too.
    """
    if not clause.negated:
        return None if any(each.kind == "words" for each in clause.any_of) else clause
    kept = tuple(each for each in clause.any_of if each.kind != "words" and (each.kind != "path" or "*" in each.value))
    return Clause(kept, negated=True) if kept else None


def _plainly_meets(shown: Shown, condition: Condition) -> bool:
    """Whether it lies at that very path, or its chunk has those very words."""
    if condition.kind == "words":
        return f" {' '.join(words(condition.value.encode()))} " in f" {' '.join(words(shown.chunk.text))} "
    if condition.kind == "path":
        folder = rooted(condition.value).rstrip("/")
        return shown.record.path.startswith(f"{folder}/") or shown.record.path == condition.value
    return False
