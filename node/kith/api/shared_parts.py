"""Which folder or tag of a store a request means, and what it is to be called."""

import contextlib
import os

from kith.access import leasing
from kith.access.book.derived import SharedPart
from kith.access.book.outbox import Errand
from kith.access.names import is_friends_store, tidied
from kith.access.overview import EmptyPart, direct_readers_of
from kith.api.addresses import parse_address
from kith.api.parts import Parts
from kith.errors import BadInputError, ConflictError, KithError, NotFoundError, RefusedError
from kith.peers.server import derived
from kith.store.catalogue import STORE_NAME
from kith.store.content.facets import described
from kith.store.content.paths import rooted
from kith.store.writing.derived import Selection, members
from kith_protocol.manifest import store_id


def split_target(parts: Parts, target: str) -> tuple[str, str]:
    """`notes:/garden` as its store and folder. The folder is empty for a whole store."""
    address = parse_address(parts, target)
    return (address.store, rooted(address.reference).rstrip("/")) if address.store else (target, "")


def plan_part(parts: Parts, store: str, folder: str, tag: str, name: str | None) -> SharedPart:
    """The part that is shared so already, or else a new one, which is not written down yet."""
    if is_friends_store(store):
        raise RefusedError(f"Only its origin can share a part of {store}. You can pass on all of it, or nothing.")
    parent, tag = parts.identify(parts.catalogue.require(store)), _as_indexed(tag)
    for part in parts.book.shared_parts.of(parent.id):
        if (part.folder, part.tag) == (folder, tag) and name in (None, part.name):
            return part
    if name is not None and not STORE_NAME.fullmatch(name):
        raise BadInputError(f"{name!r} cannot name a shared part. Use up to 64 letters, digits, dots and dashes.")
    nonce, name = os.urandom(16), name or tidied(tag or folder.rpartition("/")[2] or store, 64) or "part"
    part = SharedPart(store_id(parts.identity.key, nonce), nonce, name, parent.id, store, folder, tag)
    if not count_documents(parts, part)[0]:
        raise NotFoundError(f"There is no document in {part.described}. See `kith list -s {store}` and `kith tags`.")
    other = parts.book.shared_parts.named(name)
    if (other and direct_readers_of(parts.book, other.id)) or (name != store and name in parts.catalogue.names()):
        taken_by = other.described if other else "another of your stores"
        raise ConflictError(f"The name {name} is taken by {taken_by}. Give this part another with --name.")
    if name == store and direct_readers_of(parts.book, parent.id):
        raise ConflictError(f"All of {store} is shared under that name. Give this part another with --name.")
    return part


def publish_part(parts: Parts, part: SharedPart) -> None:
    if not parts.book.shared_parts.with_id(part.id):
        if unread := parts.book.shared_parts.named(part.name):
            derived.remove(parts.network, unread)
        derived.current(parts.network, part, is_new=True)
        parts.book.shared_parts.add(part)


def count_documents(parts: Parts, part: SharedPart) -> tuple[int, int]:
    """How many the part holds, and how many of those are notes."""
    with parts.catalogue.require(part.parent_name).read() as snapshot:
        found = members(snapshot, Selection(part.folder, part.tag)).values()
    return len(found), sum(each.is_note for each in found)


def empty_parts(parts: Parts) -> list[EmptyPart]:
    """The parts that someone can read and that hold nothing, as after their folder was renamed."""
    empty = []
    for part in parts.book.shared_parts.all():
        with contextlib.suppress(KithError):  # `status` reports a store that cannot be read
            if direct_readers_of(parts.book, part.id) and not count_documents(parts, part)[0]:
                empty.append(EmptyPart(part.name, part.described, bool(part.tag)))
    return empty


def parts_meant(parts: Parts, target: str) -> list[SharedPart]:
    """The shared parts that a name or `store:/folder` stands for. A store's name stands for all of its own too."""
    store, folder = split_target(parts, target)
    known = parts.book.shared_parts.all()
    if folder:
        return [each for each in known if (each.parent_name, each.folder) == (store, folder)]
    return [each for each in known if store in (each.name, each.parent_name)]


def drop_unread(parts: Parts, candidates: list[SharedPart]) -> None:
    """Delete each of these parts that nobody reads or keeps any more."""
    for part in candidates:
        if not direct_readers_of(parts.book, part.id):
            derived.remove(parts.network, part)


def end_parts(parts: Parts, store: str) -> list[Errand]:
    """For a store that is being removed: end all access to its parts, and delete them."""
    book, errands = parts.book, []
    for part in (each for each in book.shared_parts.all() if each.parent_name == store):
        with book.writing():
            book.issued.end(each.invite for each in book.issued.invitations(part.id))
            errands += leasing.release(book, parts.identity, book.leases.all(store=part.id))
        derived.remove(parts.network, part)
    return errands


def _as_indexed(tag: str) -> str:
    return next(described([tag.strip()], ()))[1]
