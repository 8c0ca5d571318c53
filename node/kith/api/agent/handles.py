"""Short names for hits, by which an assistant reads or cites one without passing its proof through the model."""

import re
import threading
import zlib
from collections import OrderedDict

from kith.errors import NotFoundError
from kith.search.results import Citation

HANDLES_KEPT = 2000
_HANDLE = re.compile(r"\[?(h[0-9]{6})\]?")


def is_handle(text: str) -> bool:
    return bool(_HANDLE.fullmatch(text.strip()))


def _passage_of(citation: Citation) -> str:
    return f"{citation.store} {citation.path} {citation.chunk_id}"


class Handles:
    """A handle is a hash of its passage, not a counter. So one from before a restart is not taken for another hit."""

    def __init__(self) -> None:
        self._hits: OrderedDict[str, Citation] = OrderedDict()
        self._lock = threading.Lock()

    def remember(self, citation: Citation) -> str:
        """A hit's handle. One that is known already keeps the proof that it had, if it now comes without."""
        passage = _passage_of(citation)
        number = zlib.crc32(passage.encode())
        with self._lock:
            while True:
                handle = f"h{number % 1_000_000:06}"
                if handle not in self._hits or _passage_of(self._hits[handle]) == passage:
                    break
                number += 1
            if citation.proof or handle not in self._hits:
                self._hits[handle] = citation
            self._hits.move_to_end(handle)
            if len(self._hits) > HANDLES_KEPT:
                self._hits.popitem(last=False)
        return handle

    def hit(self, handle: str) -> Citation:
        spelled = _HANDLE.fullmatch(handle.strip())
        if spelled and (citation := self._hits.get(spelled[1])):
            return citation
        raise NotFoundError(f"{handle[:80]} is not the handle of a recent hit. Search again, and give one as h123456.")
