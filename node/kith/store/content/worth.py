"""Which chunks are worth a vector, and which should get theirs first. It goes by signed records, so mirrors agree."""

import math
import re
import string
from collections.abc import Iterable

from kith_protocol.manifest import ChunkRecord, DocumentRecord

DATA_OPENING = 32  # chunks of any document are embedded, so that even a log is found by what it is about
_MOST_PROSE_IN_DATA = 2000  # chunks: a table of questions and answers is embedded, but not a whole database's dump
_DATA_TYPES = re.compile(r"jsonl?|ndjson|geojson|har|map|lock|xml|ya?ml|sql|[ct]sv|xls[xmb]?|ods")

_SYMBOLS = (string.digits + string.punctuation).encode()
_WORD = re.compile(rb"(?<![\w\x80-\xff])[A-Za-z\x80-\xff]{3,}+(?![0-9])")
# Five words in a row that begin with no capital, or the full stop of a script that has no spaces.
_SENTENCE = re.compile(rb"(?: [a-z\x80-\xff]++,?){5}|\xe3\x80\x82")
_AGE_WEIGHT = 0.3  # the opening of a year-old document ranks with the sixth chunk of today's
_DAY_MS = 86_400_000


def is_data(record: DocumentRecord, chunk: ChunkRecord, position: int) -> bool:
    """Whether a chunk is machine-made bulk, which keywords find and a vector says little about."""
    if position < DATA_OPENING:
        return False
    if record.type == "log":
        return True
    if _DATA_TYPES.fullmatch(record.type):
        return position >= _MOST_PROSE_IN_DATA or _is_machine_made(chunk.text)
    has_author = chunk.headings or chunk.page is not None
    return not has_author and _is_machine_made(chunk.text)


def _is_machine_made(text: bytes) -> bool:
    """Many digits and marks, around few words or the same ones again and again. A chat has times too, but new words."""
    marks = len(text) - len(text.translate(None, _SYMBOLS))
    if marks < 0.12 * len(text):
        return False
    words = _WORD.findall(text)
    return sum(map(len, set(words))) < 0.45 * max(sum(map(len, words)), 0.3 * len(text))


def opening_depths(chunks: Iterable[ChunkRecord]) -> dict[int, int]:
    """How deep each of a document's first chunks lies, by position. Any later chunk is as deep as its position.

    What a document is about is said in its first sentences, not in the menu, title or contents that come before them.
    """
    depths, with_sentences = {}, 0
    for position, chunk in zip(range(DATA_OPENING), chunks, strict=False):
        if _SENTENCE.search(chunk.text):
            depths[position] = with_sentences
            with_sentences += 1
        else:
            depths[position] = 2 * position + 1
    return depths


def priority_of(depth: int, age_ms: int) -> int:
    """Lower comes first: the openings of all documents before the depths of any, and recent documents before old."""
    return round(100 * (math.log2(1 + depth) + _AGE_WEIGHT * math.log2(1 + max(age_ms, 0) / _DAY_MS)))
