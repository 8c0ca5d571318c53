"""Finds where a link in a document leads."""

import posixpath

from kith.api import documents
from kith.api.locating import place_of
from kith.api.parts import Parts
from kith.api.views import Link
from kith.errors import NotFoundError
from kith.store.content import links

_MOST_LISTED = 20_000


def follow(parts: Parts, store: str, origin: str, link: str) -> Link:
    """`link` is as the document at the path `origin` writes it: `../a.md`, `[[Name]]` or `id:…`."""
    target, place = links.target_of(origin, link), place_of(parts, store, True)
    if place.store:
        with place.store.read() as snapshot:
            found = links.resolve(snapshot, origin, target)
        path = found.record.path if found else None
    else:
        path = _follow_live(parts, store, origin, target)
    if not path:
        raise NotFoundError(f"Nothing in {store} is called {target.strip('[]')}.")
    return Link(link, path, None, None)


def _follow_live(parts: Parts, store: str, origin: str, target: str) -> str | None:
    """A friend answers only for paths and ids, so a name is looked for in the store's listing."""
    if not target.startswith("[[") and "." in posixpath.basename(target):
        return target
    name = links.bare_name(target.strip("[]"))
    named = [
        entry.path
        for entry in documents.list_documents(parts, store=store, recursive=True, limit=_MOST_LISTED).entries
        if f"/{links.bare_name(entry.path)}".endswith(f"/{name}")
        or name in (links.bare_name(entry.title or ""), f"id:{entry.id}")
    ]
    return max(named, key=lambda path: len(posixpath.commonpath([origin, path])), default=None)
