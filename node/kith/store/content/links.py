"""Links between documents. Targets are looked up when asked for, so a link may be written before its target."""

import posixpath
import unicodedata
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from kith.store.content import documents, facets
from kith.store.content.documents import Stored
from kith.store.store import Snapshot
from kith_protocol.manifest import DocumentRecord
from kith_protocol.terms import fold


def link_facets(record: DocumentRecord, links: Iterable[str]) -> Iterator[tuple[str, str]]:
    """A link is kept as `id:…`, as `[[name]]`, or as a path from the store's root."""
    yield from (("name", name) for name in _names(record))
    yield from (("link", ref) for ref in record.refs)
    yield from (("link", target) for link in links if (target := target_of(record.path, link)))


def target_of(origin: str, link: str) -> str:
    """A link as it is kept, given the path of the document that holds it. Empty for one to its own headings."""
    if link.startswith("[["):
        return f"[[{bare_name(link[2:-2])}]]"
    if link.startswith("id:"):
        return link
    path = unquote(link.partition("#")[0])
    return path and _composed(posixpath.normpath(posixpath.join(posixpath.dirname(origin), path)))


def outgoing(snapshot: Snapshot, stored: Stored) -> list[tuple[str, Stored | None]]:
    targets = sorted(facets.values(snapshot.db, stored.number, "link"))
    return [(target, resolve(snapshot, stored.record.path, target)) for target in targets]


def incoming(snapshot: Snapshot, stored: Stored) -> list[Stored]:
    path = stored.record.path
    parts = bare_name(path).split("/")
    names = {*_names(stored.record), *("/".join(parts[at:]) for at in range(len(parts)))}
    spellings = {path, _composed(path), unicodedata.normalize("NFD", path)}
    targets = {
        *spellings,
        *(each.removesuffix(".md") for each in spellings),
        f"id:{stored.record.id}",
        *(f"[[{name}]]" for name in names),
    }
    found = {}
    for target in targets:
        if not (linkers := facets.having(snapshot.db, "link", target)):
            continue
        nearest = _nearest_by_place(snapshot, target)
        for linker in documents.numbered(snapshot, linkers).values():
            reached = _reached_from(linker.record.path, nearest)
            if reached and reached.number == stored.number:
                found[linker.record.path] = linker
    return [found[path] for path in sorted(found)]


def bare_name(name: str) -> str:
    return fold(name.strip().strip("/")).removesuffix(".md")


def _names(record: DocumentRecord) -> set[str]:
    aliases = record.metadata.get("aliases", [])
    names = [posixpath.basename(record.path), record.title, *([aliases] if isinstance(aliases, str) else aliases)]
    return {bare_name(name) for name in names if name}


def _composed(path: str) -> str:
    """A Mac stores names decomposed, while the links to them are typed composed."""
    return unicodedata.normalize("NFC", path)


def _at(snapshot: Snapshot, reference: str) -> Stored | None:
    if (exact := documents.find(snapshot, reference)) or reference.isascii():
        return exact
    alike = documents.numbered(snapshot, facets.having(snapshot.db, "name", bare_name(posixpath.basename(reference))))
    return next((each for each in alike.values() if _composed(each.record.path) == _composed(reference)), None)


def resolve(snapshot: Snapshot, origin: str, target: str) -> Stored | None:
    return _reached_from(origin, _nearest_by_place(snapshot, target))


def _candidates(snapshot: Snapshot, target: str) -> list[Stored]:
    """What a link may mean. Files of its name come before documents that have it as a title or an alias."""
    if not target.startswith("[["):
        found = _at(snapshot, target.removeprefix("id:")) or _at(snapshot, f"{target}.md")
        return [found] if found else []
    name = target[2:-2]
    numbers = {number for key in (name, posixpath.basename(name)) for number in facets.having(snapshot.db, "name", key)}
    named = documents.numbered(snapshot, list(numbers)).values()
    files = [each for each in named if f"/{bare_name(each.record.path)}".endswith(f"/{name}")]
    return files or [each for each in named if name in _names(each.record)]


def _nearest_by_place(snapshot: Snapshot, target: str) -> dict[str, Stored]:
    """For each folder or path that holds a candidate, the one with the shortest path."""
    nearest: dict[str, Stored] = {}
    for candidate in sorted(_candidates(snapshot, target), key=lambda each: len(each.record.path)):
        for place in _upward(candidate.record.path):
            nearest.setdefault(place, candidate)
    return nearest


def _reached_from(origin: str, nearest: dict[str, Stored]) -> Stored | None:
    return next((nearest[place] for place in _upward(origin) if place in nearest), None)


def _upward(path: str) -> Iterator[str]:
    """A path, and each folder above it. The root is ""."""
    yield path
    while path:
        path = path.rpartition("/")[0]
        yield path
