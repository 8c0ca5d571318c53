"""Finds an edited document's old chunks in its new text, so that only what changed is cut and embedded again.

Cuts that depend on the text alone cannot promise that: between limits on size, one edit can move every later cut.
"""

from collections.abc import Sequence
from typing import NamedTuple

from kith_protocol.manifest import Cut

_SHORT_BYTES = 200  # so short a chunk may recur anywhere, and is looked for only where it should be
_NEAR_BYTES = 16_000
_FARTHEST_BYTES = 128_000  # bounds the work for each chunk of a text that was rewritten whole


class Earlier(NamedTuple):
    """A document as it was before the edit."""

    text: bytes
    cuts: Sequence[Cut]


class Span(NamedTuple):
    start: int
    stop: int


def find_anchors(text: bytes, earlier: Earlier) -> list[Span]:
    """Where the old chunks that are unchanged now lie, in order."""
    anchors: list[Span] = []
    done = missed = 0
    growth = len(text) - len(earlier.text)
    for cut in earlier.cuts:
        chunk = earlier.text[cut.start : cut.end]
        reach = _SHORT_BYTES if len(chunk) < _SHORT_BYTES else min(_NEAR_BYTES + 2 * missed, _FARTHEST_BYTES)
        at = text.find(chunk, done, done + reach + len(chunk))
        if at < 0 and cut.start + growth >= done and text.startswith(chunk, cut.start + growth):
            at = cut.start + growth  # past an insertion of any size
        if at >= 0 and chunk and _is_whole(text, Span(at, at + len(chunk)), earlier.text, cut):
            anchors.append(Span(at, at + len(chunk)))
            done, missed = anchors[-1].stop, 0
        else:
            missed += len(chunk)
    return anchors


def _is_whole(text: bytes, span: Span, old: bytes, cut: Cut) -> bool:
    """Whether the edit has left the words at both ends of a chunk as they were."""
    before, after = text[max(span.start - 1, 0) : span.start].strip(), text[span.stop : span.stop + 1].strip()
    return before in (b"", old[max(cut.start - 1, 0) : cut.start]) and after in (b"", old[cut.end : cut.end + 1])
