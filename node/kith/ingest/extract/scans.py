"""How extractors hand over what only OCR can read.

While text is indexed, an extractor only notes each scan and its key. OCR later extracts the same file again with a
viewer in place, and is shown the pixels, however deep in mail or archives they lie.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_SCANS = 5000  # of one document
MOST_PIXELS = 12_000_000  # that a scan is drawn with: an A4 page at 350 dpi
_ENGINE = b"1"  # raise it, and the versions of the formats that hold scans, to have every scan read again


class Drawable(NamedTuple):
    """A scan that has not been decoded yet. Both functions give RGB."""

    key: bytes
    draw: Callable[[], "Image"]
    thumbnail: Callable[[], "Image"] | None = None  # only for what may be a photo


_viewer: ContextVar[Callable[[Drawable], None] | None] = ContextVar("viewer", default=None)


def key_of(content: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256(_ENGINE)
    for part in content:
        digest.update(len(part).to_bytes(8))
        digest.update(part)
    return digest.digest()[:20]


def show(scan: Drawable) -> None:
    """The file must still be open, since a viewer may draw the scan at once."""
    if viewer := _viewer.get():
        viewer(scan)


@contextmanager
def viewing(viewer: Callable[[Drawable], None]) -> Iterator[None]:
    token = _viewer.set(viewer)
    try:
        yield
    finally:
        _viewer.reset(token)
