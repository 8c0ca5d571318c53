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
        for linker in documents.numbered(snapshot, facets.having(snapshot.db, "link", target)).values():
            reached = resolve(snapshot, linker.record.path, target)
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
    if not target.startswith("[["):
        return _at(snapshot, target.removeprefix("id:")) or _at(snapshot, f"{target}.md")
    name = target[2:-2]
    numbers = {number for key in (name, posixpath.basename(name)) for number in facets.having(snapshot.db, "name", key)}

    def fit(stored: Stored) -> tuple[bool, int, int]:
        """A file of that name comes before a title, and the nearest of several before the rest."""
        path = stored.record.path
        return f"/{bare_name(path)}".endswith(f"/{name}"), len(posixpath.commonpath([origin, path])), -len(path)

    named = documents.numbered(snapshot, list(numbers)).values()
    return max((each for each in named if fit(each)[0] or name in _names(each.record)), key=fit, default=None)
