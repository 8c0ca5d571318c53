"""Looks documents up by tag, metadata, type, path, date, link and name."""

import re
from collections.abc import Iterable, Iterator

import apsw
from msgspec import Struct, field, json

from kith.errors import BadInputError
from kith.store.content.dates import FLOATING, Dated
from kith.store.content.news import new_documents
from kith.store.content.places import folder_range as folder_range
from kith.store.content.places import matching
from kith_protocol.manifest import DocumentRecord
from kith_protocol.messages import Condition, Filters
from kith_protocol.news import Since
from kith_protocol.terms import analyser_for, fold, words
from kith_protocol.vocabulary import DUBLIN_CORE_NAMES, types_meant

NO_FILTERS = Filters()
MOST_FILTERS = 64
MOST_PATH_FILTERS = 8
AUTHOR_KEYS = ("meta:creator", "meta:author", "meta:authors")

_LONGEST_VALUE = 200
_FOR_EVER = 2**62
_NAME_PART = re.compile(r"[^\W_]+")


class DiskFilters(Filters, frozen=True):
    """Filters in which a path is a place on this disk. They are never sent to a peer."""

    # For each such path as it was typed: by each store's nonce, in hex, the paths that it is in that store.
    places: dict[str, dict[str, list[str]]] = field(default_factory=dict)


class NewFilters(Filters, frozen=True):
    """Filters that pass only what is new to the user. They too are never sent to a peer."""

    since: dict[str, Since] = field(default_factory=dict)  # by each store's nonce, in hex


class _Select(Struct, frozen=True):
    """SQL for some documents' `number`, and its parameters."""

    sql: str
    bound: tuple[str | int, ...] = ()


def described(
    tags: Iterable[str], meta: Iterable[tuple[str, str]], types: Iterable[str] = ()
) -> Iterator[tuple[str, str]]:
    """The facets that stand for these properties, alike for a document and for a filter."""
    yield from (("tag", fold(tag).removeprefix("#")[:_LONGEST_VALUE]) for tag in tags)
    yield from ((f"meta:{fold(key)}", fold(value)[:_LONGEST_VALUE]) for key, value in meta)
    yield from (("type", kind.lower().removeprefix(".")) for kind in types)


def of_record(record: DocumentRecord, date: Dated) -> list[tuple[str, str]]:
    """The facets by which filters find a document."""
    meta = [
        (key, one) for key, value in record.metadata.items() for one in ([value] if isinstance(value, str) else value)
    ]
    found = list(described(record.tags, meta, [record.type]))
    return [*found, FLOATING] if date.floating else found


def replace(db: apsw.Connection, document: int, facets: Iterable[tuple[str, str]]) -> None:
    db.execute("DELETE FROM facets WHERE document = ?", (document,))
    db.executemany("INSERT INTO facets VALUES (?, ?, ?)", [(key, value, document) for key, value in set(facets)])


def having(db: apsw.Connection, key: str, value: str) -> list[int]:
    return [number for (number,) in db.execute("SELECT document FROM facets WHERE key = ? AND value = ?", (key, value))]


def values(db: apsw.Connection, document: int, key: str) -> list[str]:
    return [
        value for (value,) in db.execute("SELECT value FROM facets WHERE document = ? AND key = ?", (document, key))
    ]


def check_cost(*each: Filters, times: int = 1) -> None:
    """Refuse filters that would cost more than `times` searches may. A path's may have to try every document."""
    conditions = [condition for filters in each for clause in filters.clauses for condition in clause.any_of]
    others = sum(len(filters.tags) + len(filters.meta) + len(filters.types) for filters in each)
    paths = sum(bool(filters.path) for filters in each) + sum(condition.kind == "path" for condition in conditions)
    if len(conditions) + others > times * MOST_FILTERS or paths > times * MOST_PATH_FILTERS:
        raise BadInputError(f"A search takes {MOST_FILTERS} filters, of which {MOST_PATH_FILTERS} paths. Use fewer.")


def passing(db: apsw.Connection, filters: Filters) -> str | None:
    """The numbers of the documents that pass, between commas."""
    select = _passing(db, filters)
    return db.execute(f"SELECT group_concat(number) FROM ({select.sql})", select.bound).get


def count_passing(db: apsw.Connection, filters: Filters) -> int:
    select = _passing(db, filters)
    return int(db.execute(f"SELECT count(DISTINCT number) FROM ({select.sql})", select.bound).get)


def newest_passing(db: apsw.Connection, filters: Filters, count: int) -> list[tuple[int, int]]:
    """The date and first chunk of each of the newest documents that pass. Those of one date are in order of path."""
    select = _passing(db, filters)
    among = "" if filters == NO_FILTERS else f"AND +number IN ({select.sql})"  # the + has SQLite walk the dates
    return db.execute(
        f"""SELECT date, chunks.id FROM documents CROSS JOIN chunks ON document = number
            WHERE position = 0 {among} ORDER BY date DESC, path LIMIT ?""",
        (*select.bound, count),
    ).fetchall()


def _passing(db: apsw.Connection, filters: Filters) -> _Select:
    check_cost(filters)
    wanted = [_tagged(tag) for tag in filters.tags] + [_described_as(db, *pair) for pair in filters.meta]
    if filters.types:
        wanted.append(_joined("UNION", [_typed(name) for name in filters.types]))
    if filters.path:
        wanted.append(_at(db, filters, filters.path))
    if filters.after is not None or filters.before is not None:
        wanted.append(_dated(filters))
    if isinstance(filters, NewFilters):
        wanted.append(_among(new_documents(db, filters.since[db.execute("SELECT nonce FROM state").get.hex()])))
    unwanted: list[_Select] = []
    for clause in filters.clauses:
        either = _joined("UNION", [_meeting(db, filters, condition) for condition in clause.any_of])
        (unwanted if clause.negated else wanted).append(either)
    return _joined("EXCEPT", [_joined("INTERSECT", wanted or [_Select("SELECT number FROM documents")]), *unwanted])


def _joined(operator: str, selects: list[_Select]) -> _Select:
    sql = f" {operator} ".join(f"SELECT number FROM ({each.sql})" for each in selects)
    return _Select(sql, tuple(value for each in selects for value in each.bound))


def _among(numbers: Iterable[int]) -> _Select:
    return _Select("SELECT value AS number FROM json_each(?)", (json.encode(list(numbers)).decode(),))


def _with_facet(condition: str, *bound: str) -> _Select:
    return _Select(f"SELECT document AS number FROM facets WHERE {condition}", bound)


def _meeting(db: apsw.Connection, filters: Filters, condition: Condition) -> _Select:
    match condition.kind:
        case "tag":
            return _tagged(condition.value)
        case "type":
            return _typed(condition.value)
        case "path":
            return _at(db, filters, condition.value)
        case "author":
            return _described_as(db, "author", condition.value)
        case "words":
            return _holding(db, condition.value)
        case "id":
            return _Select("SELECT number FROM documents WHERE id = ?", (condition.value,))


def _tagged(tag: str) -> _Select:
    """A tag takes in those nested under it: `project` matches `project/x`."""
    ((_, value),) = described([tag], ())
    return _joined(
        "UNION",
        [
            _with_facet("key = 'tag' AND value = ?", value),
            _with_facet("key = 'tag' AND value >= ? AND value < ?", *folder_range(value)),
        ],
    )


def _typed(name: str) -> _Select:
    meant = json.encode(sorted(types_meant(name))).decode()
    return _with_facet("key = 'type' AND value IN (SELECT value FROM json_each(?))", meant)


def _described_as(db: apsw.Connection, key: str, value: str) -> _Select:
    standard = DUBLIN_CORE_NAMES.get(fold(key), key)
    if standard != key and standard == "creator":
        return _by_author(db, value)
    either = described((), [(key, value), (standard, value)])
    return _joined("UNION", [_with_facet("key = ? AND value = ?", *facet) for facet in dict.fromkeys(either)])


def _by_author(db: apsw.Connection, name: str) -> _Select:
    """Any words of a name will do, in any order: `ada lovelace` finds "Lovelace, Ada <ada@example.org>"."""
    wanted = {fold(word) for word in _NAME_PART.findall(name)}
    keys = json.encode(AUTHOR_KEYS).decode()
    credited = "SELECT value, document FROM facets WHERE key IN (SELECT value FROM json_each(?)) AND instr(value, ?)"
    rows = db.execute(credited, (keys, max(wanted, key=len))) if wanted else ()
    return _among(number for value, number in rows if wanted.issubset(_NAME_PART.findall(value)))


def _at(db: apsw.Connection, filters: Filters, path: str) -> _Select:
    paths = [path]
    if isinstance(filters, DiskFilters) and path in filters.places:
        paths = filters.places[path].get(db.execute("SELECT nonce FROM state").get.hex(), [])
    return _among(number for each in paths for number in matching(db, each))


def _dated(filters: Filters) -> _Select:
    after = -_FOR_EVER if filters.after is None else filters.after
    before = _FOR_EVER if filters.before is None else filters.before
    after_clock = after if filters.after_clock is None else filters.after_clock
    before_clock = before if filters.before_clock is None else filters.before_clock
    floats = "EXISTS (SELECT 1 FROM facets WHERE key = ? AND value = ? AND document = number)"
    # Only a document within hours of either end is looked up.
    return _Select(
        f"""SELECT number FROM documents WHERE date >= ? AND date < ? AND (
            date >= ? AND date < ? OR iif({floats}, date >= ? AND date < ?, date >= ? AND date < ?))""",
        (
            *(min(after, after_clock), max(before, before_clock)),
            *(max(after, after_clock), min(before, before_clock)),
            *FLOATING,
            *(after_clock, before_clock, after, before),
        ),
    )


def _holding(db: apsw.Connection, text: str) -> _Select:
    """The documents that have these words in a row."""
    analyser = analyser_for(db.execute("SELECT language FROM state").get)
    phrase = " ".join(map(analyser.stem, words(text.encode()))).replace('"', "")
    holders = "SELECT document AS number FROM keywords(?) CROSS JOIN chunks ON chunks.id = keywords.rowid"
    return _Select(holders, (f'"{phrase}"',))
