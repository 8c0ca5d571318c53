"""Finds the document or note that an address means."""

import functools
import glob
import posixpath
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct

from kith.access.book.held import Remote
from kith.access.names import is_friends_store
from kith.api.addresses import Address, disk_place, is_disk_path, parse_address, without_line
from kith.api.disk_places import document_from, paths_at
from kith.api.parts import DEFAULT_STORE, Parts
from kith.errors import BadInputError, KithError, NotFoundError, RefusedError
from kith.search.citations import Lineage
from kith.store.content import documents, places, versions
from kith.store.content.documents import Stored
from kith.store.content.paths import composed, rooted
from kith.store.store import Snapshot, Store
from kith_protocol.messages import MOST_CANDIDATES, Clause, Condition, Filters

_MOST_CHOICES_SHOWN = 5


class Place(Struct, frozen=True):
    """A store to read: from disk if it is there, and otherwise live."""

    lineage: Lineage
    store: Store | None
    remote: Remote | None = None


class _Found(Struct, frozen=True):
    path: str
    id: str
    distance: int = 0  # for a bare name: how far this one's is from what was typed


class _Match(Struct, frozen=True):
    place: Place
    found: _Found


class NoMirrorError(RefusedError):
    """A friend's store has no copy here, and the caller may not contact a peer."""


def place_of(parts: Parts, name: str, peers: bool) -> Place:
    if not is_friends_store(name):
        store = parts.catalogue.require(name)
        return Place(parts.lineage(store), store)
    remote = parts.book.held.remote(name)
    if remote.origin.blocked:
        raise RefusedError(f"You have blocked {remote.origin.name}. Run `kith peer unblock` first.")
    mirror = parts.mirrors.find(remote)
    if not mirror and not peers:
        raise NoMirrorError(f"Reading {name} would contact a peer, which is not allowed here. Mirror it first.")
    return Place(remote.lineage("mirror" if mirror else "live"), mirror, remote)


def locate(parts: Parts, text: str, stores: list[str], peers: bool, base: str | None = None) -> tuple[Place, str]:
    """Where a document is, and its id; or for a store that is read live, what to ask it for.

    With no store named, one's own come before mirrors, and `default` before the rest.
    """
    address = parse_address(parts, text, stores)
    names = address.among(stores)
    if len(names) == 1 and not (place := place_of(parts, names[0], peers)).store:
        return place, address.id or _path_at_peer(parts, place, address)
    shorter = Address(address.store, without_line(address.reference)[0])
    for each in dict.fromkeys([address, shorter]):
        if found := _preferred(_in_each(parts, names, functools.partial(_addressed, address=each, base=base))):
            return _only(found, text)
    if not shorter.reference.startswith("/") and not is_disk_path(shorter):
        found = _in_each(parts, names, lambda snapshot: _named(snapshot, shorter.reference))
        least = min((match.found.distance for match in found), default=0)
        if found := [match for match in found if match.found.distance == least]:
            return _only([match for match in found if not match.place.remote] or found, text)
    raise NotFoundError(f"There is no document {text}. See `kith list`, or name its store with -s.")


def locate_note(parts: Parts, text: str, stores: list[str]) -> tuple[Store, str]:
    """For reading a note's history: its store and id. It is looked for as any document is, then among the deleted."""
    address = parse_address(parts, text, stores)
    if len(names := address.among(stores)) == 1:
        parts.own_store(names[0])  # a friend's has no history here
    try:
        place, id = locate(parts, text, stores, False)
    except NotFoundError:
        if not (found := _preferred(_in_each(parts, names, lambda snapshot: _deleted(snapshot, address)))):
            raise
        place, id = _only(found, text)
    return parts.own_store(place.lineage.store), id


def note_to_change(parts: Parts, text: str, store: str | None) -> tuple[str, str]:
    """For a write: the name of the store, and the note's path or id there. Neither need exist yet.

    A path alone means `default`, and a name is never completed, so that a write cannot land where it was not aimed.
    """
    address = parse_address(parts, text, store)
    names = address.among(store)
    own = [name for name in names or parts.catalogue.names() if not is_friends_store(name)]
    if (address.id or is_disk_path(address)) and (existing := [name for name in own if parts.catalogue.find(name)]):
        found = _in_each(parts, existing, lambda snapshot: _addressed(snapshot, address, None, by_path=False))
        if address.id and not found:
            found = _in_each(parts, existing, lambda snapshot: _deleted(snapshot, address))
        if found:
            place, id = _only(_preferred(found), text)
            return place.lineage.store, id
    if address.reference.startswith(("file:/", "http://", "https://")):
        raise NotFoundError(f"There is no note at {text}. Give a path in a store, such as /notes/plan.md.")
    return names[0] if names else DEFAULT_STORE, address.reference


def existing_note(parts: Parts, text: str, store: str | None) -> tuple[Store, str]:
    """As `note_to_change`, for a note that must be there. If it is in another store, the error gives its address."""
    name, reference = note_to_change(parts, text, store)
    address = Address(None, reference)
    if not store and not address.id and parse_address(parts, text) == address:
        holders = _in_each(
            parts,
            parts.catalogue.names(),
            lambda snapshot: _addressed(snapshot, Address(name, reference), None) or _deleted(snapshot, address),
        )
        if holders and (holder := _preferred(holders)[0].place.lineage.store) != name:
            raise NotFoundError(f"There is no note at {text} in {name}. Did you mean {holder}:{rooted(reference)}?")
    return parts.own_store(name), reference


def folder_in(parts: Parts, text: str, store: str | None) -> tuple[str | None, Address]:
    """For a listing: the store that is named or that holds the place on disk, and the folder's address."""
    address = parse_address(parts, text, store)
    names = address.among(store)
    if is_disk_path(address) and not any(map(is_friends_store, names)):
        for name in sorted(names or parts.catalogue.names(), key=lambda name: name != DEFAULT_STORE):
            with parts.own_store(name).read() as snapshot:
                if not (text.startswith("/") and places.spelling(snapshot.db, rooted(text))):
                    for path in paths_at(snapshot, disk_place(text))[:1]:
                        return name, Address(name, path)
    return names[0] if names else None, address


def place_in_sources(parts: Parts, text: str, stores: list[str]) -> tuple[list[str], str]:
    """For work on sources: the stores that an address means, and its path in a store, path on disk or URL."""
    address = parse_address(parts, text, stores)
    names = address.among(stores)
    if address.id and (found := _in_each(parts, names, lambda snapshot: _addressed(snapshot, address, None))):
        match = _preferred(found)[0]
        return [match.place.lineage.store], match.found.path
    return names, disk_place(text) if text.startswith("file:/") else address.reference


def path_for_peer(address: Address) -> str:
    if is_disk_path(address):
        raise BadInputError(
            f"{address.reference} is a place on this disk, and is not sent to a peer. "
            "For a path in a friend's store, write it as alice/notes:/path."
        )
    return rooted(address.reference)


@contextmanager
def opened_document(parts: Parts, place: Place, id: str) -> Iterator[tuple[Snapshot, Stored]]:
    if not place.store:
        raise RefusedError(f"That needs a copy of {place.lineage.store} on this machine. Mirror it, if you may.")
    with place.store.read() as snapshot:
        if not (stored := documents.with_id(snapshot, id)):
            raise NotFoundError("The document has just been deleted.")
        yield snapshot, stored


def _path_at_peer(parts: Parts, place: Place, address: Address) -> str:
    """A bare name is looked up first. If it is found nowhere, reading it gives the reason."""
    from kith.peers.client.listing import newest_of_peers

    shorter = without_line(address.reference)[0]  # only after an ending, since a name may be "call at 10:30"
    path = path_for_peer(Address(address.store, shorter) if posixpath.splitext(shorter)[1] else address)
    if address.reference.startswith("/") or path == "/" or not place.remote:
        return path
    either = Clause(tuple(Condition("path", each) for each in (path[1:], f"{glob.escape(path[1:])}.*")))
    (answer,) = newest_of_peers(parts.network, [place.remote], Filters(clauses=(either,)), MOST_CANDIDATES, None)
    found = places.named((hit.document.path for hit in answer.hits), path)
    if not found or path in found[min(found)]:
        return path
    return _only([_Match(place, _Found(each, each)) for each in found[min(found)]], address.reference)[1]


def _in_each(parts: Parts, names: list[str], find: Callable[[Snapshot], Sequence[_Found]]) -> list[_Match]:
    """What `find` finds in these stores, or in all that are on disk. One damaged store does not stop the others."""
    names = names or [*parts.catalogue.names(), *(each.name for each in parts.book.held.remotes() if each.mirrored)]
    matches = []
    for name in names:
        try:
            if (place := place_of(parts, name, True)).store:
                with place.store.read() as snapshot:
                    matches += [_Match(place, each) for each in find(snapshot)]
        except KithError:
            if len(names) == 1:
                raise
    return matches


def _preferred(found: list[_Match]) -> list[_Match]:
    own = [match for match in found if not match.place.remote]
    return [match for match in own if match.place.lineage.store == DEFAULT_STORE] or own or found


def _only(found: list[_Match], text: str) -> tuple[Place, str]:
    if len(found) > 1:
        choices = [f"{match.place.lineage.store}:{match.found.path}" for match in found[:_MOST_CHOICES_SHOWN]]
        if len(found) > len(choices):
            choices.append(f"{len(found) - len(choices):,} more")
        raise BadInputError(f"{text} could be {' or '.join(choices)}. Give one of those.")
    return found[0].place, found[0].found.id


def _addressed(snapshot: Snapshot, address: Address, base: str | None, *, by_path: bool = True) -> list[_Found]:
    """The document with this id, at this path, or read from this file or URL."""
    reference = address.reference.encode(errors="replace").decode()
    stored = documents.with_id(snapshot, address.id or reference)
    if not stored and is_disk_path(address) and not reference.startswith("/"):  # ./a.md is the file before the note
        stored = document_from(snapshot, address.reference, base)
    if by_path:
        path = rooted(reference)
        for spelling in dict.fromkeys([path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)]):
            stored = stored or documents.at_path(snapshot, spelling)
        if not stored and not path.isascii():
            stored = documents.at_path(snapshot, places.spelling(snapshot.db, path) or path)
    if not stored and not address.store:
        stored = document_from(snapshot, address.reference, base)
    return [_Found(stored.record.path, stored.record.id)] if stored else []


def _named(snapshot: Snapshot, name: str) -> list[_Found]:
    paths = (path for _, path in places.holding(snapshot.db, places.loose(rooted(name))))
    if not name.strip("/") or not (found := places.named(paths, name)):
        return []
    nearest = filter(None, (documents.at_path(snapshot, path) for path in found[min(found)]))
    return [_Found(stored.record.path, stored.record.id, min(found)) for stored in nearest]


def _deleted(snapshot: Snapshot, address: Address) -> list[_Found]:
    path = composed(address.reference)
    note = versions.with_id(snapshot, address.id) if address.id else versions.deleted_at(snapshot, path)
    return [_Found(note.path, note.id)] if note else []
