"""Finds encoded data in a text: an inline image, a certificate, a hex dump. It is neither searched nor embedded."""

import re
import string
from collections.abc import Iterator

_SHORTEST = 200  # so that a hash, a key's fingerprint or an id can still be found
_CANDIDATE = re.compile(
    rb"""(?P<uri>data:[\w.+-]+/[\w.+;=-]++,(?:(?<=base64,)[\w+/=%\\-]{60,}+|[^\s"')>]{60,}+)[)"']?)"""
    rb"|(?<![\w+/=\\-])[\w+/=\\-]{60,}+(?:[ \t\r]*\n[ \t>]*[\w+/=\\-]{60,}+)*+"
    rb"(?:[ \t\r]*\n[ \t>]*[A-Za-z0-9+/]*=+(?!\S))?"  # a last, shorter line, known by its padding
)
_AS_RUNS = bytes(byte if bytes([byte]).isspace() else ord("x") for byte in range(256))
_LONG_RUN = b"x" * 60
_KINDS = [kind.encode() for kind in (string.ascii_uppercase, string.ascii_lowercase, string.digits)]
_WORDS = re.compile(rb"[\w\x80-\xff]")
_HEX = re.compile(rb"[0-9a-fA-F]+")


def between_blobs(text: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The stretches of `text[start:end]` that are not encoded data."""
    after_blob = False
    for found in _candidates(text, start, end):
        if found["uri"] or (len(found[0]) >= _SHORTEST and _is_encoded(found[0])):
            if _WORDS.search(text, start, found.start()):  # not just the quotes and commas between two blobs
                yield start, found.start()
            start = found.end()
            after_blob = True
    if not after_blob or _WORDS.search(text, start, end):
        yield start, end


def _candidates(text: bytes, start: int, end: int) -> Iterator[re.Match[bytes]]:
    """A candidate has a long run without white space. Looking for such a run first is ten times quicker."""
    runs, done = text[start:end].translate(_AS_RUNS), 0
    while (at := runs.find(_LONG_RUN, done)) >= 0 and (found := _CANDIDATE.search(text, start + at, end)):
        yield found
        done = found.end() - start


def _is_encoded(run: bytes) -> bool:
    """Base64 mixes capitals, small letters and digits. A rule, a gene or a list of paths or hashes does not."""
    capitals, small, digits = (1 - len(run.translate(None, kind)) / len(run) for kind in _KINDS)
    if _HEX.fullmatch(run):
        return 0.3 < digits < 0.99
    return capitals > 0.25 and small > 0.1 and digits > 0.02
