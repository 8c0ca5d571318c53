"""The one parser of addresses. Every operation that takes a path takes any of these:

    /plans/trip.md                 a path in a store; the first slash may be left out
    family:/plans/trip.md          the same, with its store; a friend's is alice/notes:/…
    kith://12D3Koo…/family/plans   a citation's `uri`
    3f9a0c1e5b7d2468               a document's id, with or without `id:`
    ~/docs/trip.md, file:///…      a source's file, by its place on disk

`locating` finds the document that an address means.
"""

import os
import re
from collections.abc import Sequence
from urllib.parse import unquote

from msgspec import Struct

from kith.api.parts import Parts, listed
from kith.errors import BadInputError, NotFoundError
from kith.home.system.disk import location_in
from kith_protocol.keys import node_id

_QUALIFIED = re.compile(r"([^\W_][\w.-]*(?:/[\w.-]+)?):(.*)", re.DOTALL)
_KITH_URI = re.compile(r"kith://(\w+)/([^/]+)(/.*)?", re.DOTALL)
_OTHER_URI = re.compile(r"file:/|https?://", re.IGNORECASE)
_ID = re.compile(r"(?:id:)?([0-9a-f]{16})")
_ON_DISK = re.compile(r"file:/|~|\.\.?(?:[/\\]|$)|[A-Za-z]:\\|\\\\")
_LINE = re.compile(r"(.+):([0-9]{1,9})", re.DOTALL)


class Address(Struct, frozen=True):
    store: str | None  # only if the address itself names one
    reference: str  # the rest: a path, an id, a name or a place on disk

    @property
    def id(self) -> str | None:
        found = _ID.fullmatch(self.reference.lstrip("/") if self.store else self.reference)
        return found[1] if found else None

    def among(self, stores: str | Sequence[str] | None) -> list[str]:
        """The stores to look in: the one that it names, or else those that were asked for, if any."""
        return [self.store] if self.store else listed(stores)


def parse_address(parts: Parts, text: str, stores: str | Sequence[str] | None = None) -> Address:
    """If `stores` are given, an address that names any other is refused: it is no way out of a confinement."""
    allowed = listed(stores)
    address = _from_uri(parts, text) if text.startswith("kith://") else _from_path(parts, text, allowed)
    if address.store and allowed and address.store not in allowed:
        raise NotFoundError(f"That is in the store {address.store}, which is not among those asked for.")
    return address


def _from_uri(parts: Parts, text: str) -> Address:
    if not (found := _KITH_URI.fullmatch(text)):
        raise BadInputError(f"{text} is not a whole kith:// address. Copy it from a citation's `uri`.")
    node, store, path = found[1], unquote(found[2]), unquote(found[3] or "/")
    if node == parts.me().id:
        return Address(store, path)
    for remote in parts.book.held.remotes():
        if node_id(remote.origin.key) == node:
            return Address(f"{remote.origin.name}/{store}", path)
    raise NotFoundError("That address is of a node that shares nothing with you. Ask it for a ticket.")


def _from_path(parts: Parts, text: str, allowed: list[str]) -> Address:
    found = _QUALIFIED.fullmatch(text)
    if not found or _OTHER_URI.match(text) or os.path.splitdrive(text)[0]:
        return Address(None, text)
    store, rest = found.groups()
    if rest.startswith("/"):
        return Address(store, rest)
    # With no slash after it, a colon may be part of a name, as in "todo: monday.md".
    known = allowed or [*parts.catalogue.names(), *(remote.name for remote in parts.book.held.remotes())]
    return Address(store, f"/{rest}") if store in known and not rest.startswith(" ") else Address(None, text)


def without_line(text: str) -> tuple[str, int | None]:
    """A hit is printed as `path:12`. This parts the two."""
    found = _LINE.fullmatch(text)
    return (found[1], int(found[2])) if found else (text, None)


def disk_place(reference: str, base: str | None = None) -> str:
    """The absolute path that a reference would be on disk. A relative one starts at `base`."""
    if reference.startswith("file:/"):
        reference = os.fsdecode(location_in(reference))
    return os.path.join(base or "", os.path.expanduser(reference))


def is_disk_path(address: Address) -> bool:
    """Whether it names a place on this disk. That says what the user keeps and where, so no peer is ever sent it."""
    text = address.reference
    if address.store or "\0" in text:
        return False
    if _ON_DISK.match(text) or os.path.splitdrive(text)[0]:
        return True
    if not text.startswith("/"):
        return False
    # One folder alone, such as /work or /media, is as likely to be a store's, and gives nothing away.
    top = [name for name in text.split("/") if name][:2]
    in_home = text.startswith(os.path.expanduser("~").rstrip("/") + "/") and os.path.expanduser("~") != "/"
    return in_home or (len(top) == 2 and os.path.lexists("/" + "/".join(top)))
