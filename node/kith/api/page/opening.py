"""Opens one of the user's own files in its usual program, on the machine where the daemon runs."""

from kith.api.parts import Parts
from kith.api.whereabouts import where
from kith.errors import NotFoundError
from kith.home.system.opening import open_document


def open_original(parts: Parts, store: str, path: str, page: int | None = None) -> None:
    """What may be a program is refused. So is a friend's file, which could load things from elsewhere once opened."""
    place = where(parts, path, store=store)
    if not place.file:
        raise NotFoundError("This document has no file of its own on this computer.")
    open_document(place.file, None if place.inside else page)
