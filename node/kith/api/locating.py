"""Finds the document that a reference means: a path, an id, a file's own path, `store:/path` or a kith:// address."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from kith.access.book.held import Remote
from kith.api.parts import DEFAULT_STORE, Parts
from kith.errors import BadInputError, KithError, NotFoundError, RefusedError
from kith.ingest.sources.mounting import document_at
from kith.search.citations import Lineage
from kith.store.content import documents
from kith.store.content.documents import Stored
from kith.store.content.paths import rooted
from kith.store.store import Snapshot, Store
from kith_protocol.keys import node_id

_QUALIFIED = re.compile(r"([^\W_][\w.-]*(?:/[\w.-]+)?):(/.*)", re.DOTALL)


class Place(Struct, frozen=True):
    """A store to read: from disk if it is there, and otherwise live."""

    lineage: Lineage
    store: Store | None
    remote: Remote | None = None


def place_of(parts: Parts, name: str, peers: bool) -> Place:
    if "/" not in name:
        store = parts.catalogue.require(name)
        return Place(parts.lineage(store), store)
    remote = parts.book.held.remote(name)
    mirror = parts.mirrors.find(remote)
    if not mirror and not peers:
        raise RefusedError(f"Reading {name} would contact a peer, which is not allowed here. Mirror it first.")
    return Place(remote.lineage("mirror" if mirror else "live"), mirror, remote)


def qualified(parts: Parts, reference: str, stores: list[str]) -> tuple[str, list[str]]:
    """A reference that names its own store is read from that one."""
    if reference.startswith("kith://") and (found := re.fullmatch(r"kith://(\w+)/([^/]+)(/.*)", reference)):
        origins = {node_id(remote.origin.key): f"{remote.origin.name}/" for remote in parts.book.held.remotes()}
        if (prefix := (origins | {parts.me().id: ""}).get(found[1])) is None:
            raise NotFoundError("That address is of a node that shares nothing with you. Ask it for a ticket.")
        reference, named = unquote(found[3]), prefix + unquote(found[2])
    elif not reference.startswith("file:") and (found := _QUALIFIED.fullmatch(reference)):
        named, reference = found.groups()
    else:
        return reference, stores
    if stores and named not in stores:
        raise NotFoundError(f"That is in the store {named}, which is not among those asked for.")
    return reference, [named]


def locate(parts: Parts, reference: str, stores: list[str], peers: bool) -> tuple[Place, str]:
    """Where a document is, and its id; or for a store that is read live, what to ask it for."""
    reference, stores = qualified(parts, reference, stores)
    if len(stores) == 1 and not (place := place_of(parts, stores[0], peers)).store:
        return place, reference if re.fullmatch(r"[0-9a-f]{16}", reference) else rooted(reference)
    mirrored = () if stores else (remote.name for remote in parts.book.held.remotes() if remote.mirrored)
    names, found = stores or [*parts.catalogue.names(), *mirrored], []
    for name in names:
        try:
            place = place_of(parts, name, True)
            if place.store:
                with place.store.read() as snapshot:
                    found += [(place, stored.record.id) for stored in _matching(snapshot, reference)]
        except KithError:
            if len(names) == 1:
                raise
    own = [each for each in found if not each[0].remote]
    found = [each for each in own if each[0].lineage.store == DEFAULT_STORE] or own or found
    if len(found) > 1:
        raise BadInputError(
            f"{reference} is in {' and '.join(each[0].lineage.store for each in found)}. Name the store."
        )
    if not found:
        raise NotFoundError(f"There is no document {reference}. See `kith list`, or name its store with -s.")
    return found[0]


@contextmanager
def opened_document(parts: Parts, place: Place, id: str) -> Iterator[tuple[Snapshot, Stored]]:
    if not place.store:
        raise RefusedError(f"That needs a copy of {place.lineage.store} on this machine. Mirror it, if you may.")
    with place.store.read() as snapshot:
        if not (stored := documents.with_id(snapshot, id)):
            raise NotFoundError("The document has just been deleted.")
        yield snapshot, stored


def _matching(snapshot: Snapshot, reference: str) -> Sequence[Stored]:
    path = rooted(reference)
    spellings = dict.fromkeys([reference, path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)])
    for spelling in spellings:
        if stored := documents.find(snapshot, spelling.encode(errors="replace").decode()):
            return [stored]
    file = (
        unquote(urlsplit(reference).path, errors="surrogateescape") if reference.startswith("file:///") else reference
    )
    return [stored] if file and "\0" not in file and (stored := document_at(snapshot, file)) else []
