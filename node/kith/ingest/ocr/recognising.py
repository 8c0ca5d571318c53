"""Recognises the scans of one file: has them drawn in the parsers' process, and reads each picture."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from kith.ingest.extract.result import Skipped
from kith.ingest.pipeline.pictures import Picture, Wanted
from kith.ingest.pipeline.reader import Reader
from kith.store.content.scans import Recognition

if TYPE_CHECKING:
    from kith.models.ocr import OcrModels

_MOST_CRASHES = 3  # of one file, after which the rest of its scans are given up


Result = tuple[bytes, Recognition]  # a scan's key, and what it holds


class Original(NamedTuple):
    """A file as `Reader` takes it."""

    name: str
    location: bytes = b""
    data: bytes | None = None
    known: dict[str, str] | None = None  # the messages to pass over, if it is a mailbox


class Recogniser:
    """Loads the models when the first picture comes, and frees them with itself."""

    def __init__(self, providers: Sequence[str]) -> None:
        self._providers = providers
        self._reader = Reader()

    def close(self) -> None:
        self._reader.close()

    @cached_property
    def _models(self) -> "OcrModels":
        from kith.models.ocr import OcrModels

        return OcrModels(self._providers)

    def recognise(self, original: Original, keys: set[bytes]) -> Iterator[Result]:
        """What each of these scans holds. One that the file no longer has is left out."""
        from PIL import Image

        from kith.ingest.ocr.engine.glance import may_hold_text
        from kith.ingest.ocr.engine.page import read_image

        for thumbnails in (True, False):
            promising = set()
            for picture in self._pictures(original, keys, thumbnails):
                if picture.failure:
                    yield picture.key, Recognition((), picture.failure.reason, picture.failure.detail)
                    continue
                image = Image.frombytes("RGB", (picture.width, picture.height), picture.rgb)
                if not picture.is_thumbnail:
                    yield picture.key, read_image(self._models, image)
                elif may_hold_text(self._models, image):
                    promising.add(picture.key)
                else:
                    yield picture.key, Recognition()
            keys = promising

    def _pictures(self, original: Original, keys: set[bytes], thumbnails: bool) -> Iterator[Picture]:
        """Each has pixels or a failure. A scan that crashes or hangs its decoder costs only itself."""
        unseen, crashes = set(keys), 0
        while unseen:
            drawing, crash = None, None
            for each in self._reader.draw(*original, Wanted(frozenset(unseen), thumbnails)):
                if isinstance(each, Skipped):
                    crash = each
                elif not each.rgb and not each.failure:
                    drawing = each.key
                else:
                    drawing = None
                    unseen.remove(each.key)
                    yield each
            if not crash or crash.reason == "unreadable":
                return
            crashes += 1
            lost = {drawing} if drawing and crashes < _MOST_CRASHES else set(unseen)
            unseen -= lost
            yield from (Picture(key, failure=crash) for key in lost)
