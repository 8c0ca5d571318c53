"""Scans as pixels, on their way from the parsers' process to OCR."""

from collections.abc import Callable

from msgspec import Struct

from kith.ingest.extract.failures import skipped_for
from kith.ingest.extract.result import Skipped
from kith.ingest.extract.scans import Drawable


class Wanted(Struct, frozen=True):
    keys: frozenset[bytes]
    thumbnails: bool  # of those that may be photos


class Picture(Struct, frozen=True):
    """With neither pixels nor a failure, it says that drawing has begun, so that a crash can be laid to this scan."""

    key: bytes
    width: int = 0
    height: int = 0
    rgb: bytes = b""
    is_thumbnail: bool = False
    failure: Skipped | None = None


def viewer_for(wanted: Wanted, send: Callable[[Picture], None]) -> Callable[[Drawable], None]:
    """A viewer that sends each wanted scan once."""
    unsent = set(wanted.keys)

    def view(scan: Drawable) -> None:
        if scan.key in unsent:
            unsent.remove(scan.key)
            send(Picture(scan.key))
            send(_picture(scan, wanted.thumbnails))

    return view


def _picture(scan: Drawable, small: bool) -> Picture:
    thumbnail = scan.thumbnail if small else None
    try:
        image = (thumbnail or scan.draw)()
    except Exception as error:  # decoders raise errors of every kind; one bad page does not cost the others
        return Picture(scan.key, failure=skipped_for(error))
    return Picture(scan.key, image.width, image.height, image.tobytes(), is_thumbnail=bool(thumbnail))
