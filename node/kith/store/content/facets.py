"""Looks documents up by tag, metadata, type, path, date, link and name."""

from collections.abc import Iterable, Iterator
from typing import Any

import apsw

from kith.store.keyword_index.analyser import fold
from kith_protocol.messages import Filters

_LONGEST_VALUE = 200


NO_FILTERS = Filters()


def described(
    tags: Iterable[str], meta: Iterable[tuple[str, str]], types: Iterable[str] = ()
) -> Iterator[tuple[str, str]]:
    """The facets that stand for these properties, alike for a document and for a filter."""
    yield from (("tag", fold(tag).removeprefix("#")[:_LONGEST_VALUE]) for tag in tags)
    yield from ((f"meta:{fold(key)}", fold(value)[:_LONGEST_VALUE]) for key, value in meta)
    yield from (("type", kind.lower().removeprefix(".")) for kind in types)


def replace(db: apsw.Connection, document: int, facets: Iterable[tuple[str, str]]) -> None:
    db.execute("DELETE FROM facets WHERE document = ?", (document,))
    db.executemany("INSERT INTO facets VALUES (?, ?, ?)", [(key, value, document) for key, value in set(facets)])


def having(db: apsw.Connection, key: str, value: str) -> list[int]:
    return [number for (number,) in db.execute("SELECT document FROM facets WHERE key = ? AND value = ?", (key, value))]


def values(db: apsw.Connection, document: int, key: str) -> list[str]:
    return [
        value for (value,) in db.execute("SELECT value FROM facets WHERE document = ? AND key = ?", (document, key))
    ]


def folder_range(folder: str) -> tuple[str, str]:
    """The paths under a folder lie between these two, since "0" follows "/"."""
    return folder.rstrip("/") + "/", folder.rstrip("/") + "0"


def passing(db: apsw.Connection, filters: Filters) -> str | None:
    """The numbers of the documents that pass, between commas."""
    parts: list[tuple[str, tuple[Any, ...]]] = [
        ("facets WHERE key = ? AND value = ?", facet) for facet in described(filters.tags, filters.meta)
    ]
    if types := [kind for _, kind in described((), (), filters.types)]:
        parts.append((f"facets WHERE key = 'type' AND value IN ({', '.join('?' * len(types))})", tuple(types)))
    if filters.after is not None or filters.before is not None:
        bounds = (
            -(2**62) if filters.after is None else filters.after,
            2**62 if filters.before is None else filters.before,
        )
        parts.append(("documents WHERE date >= ? AND date < ?", bounds))
    if filters.path:
        # A whole folder or document means just that, so /rust does not bring /rustic. Otherwise, any path so begun.
        whole = "documents WHERE path = ? OR path >= ? AND path < ?", (filters.path, *folder_range(filters.path))
        begun = "documents WHERE path >= ? AND path < ?", (filters.path, filters.path + "\U0010ffff")
        parts.append(whole if db.execute(f"SELECT 1 FROM {whole[0]} LIMIT 1", whole[1]).get else begun)
    selects = (f"SELECT {'document' if rows.startswith('facets') else 'number'} AS n FROM {rows}" for rows, _ in parts)
    listed = f"SELECT group_concat(n) FROM ({' INTERSECT '.join(selects)})"
    return db.execute(listed, [value for _, bound in parts for value in bound]).get
