"""SRT and WebVTT: the words as running text, with the time at which each stretch begins as its page."""

import html
import re
from typing import BinaryIO

from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.result import Extracted
from kith.ingest.extract.writer import Writer

_STRETCH_SECONDS = 60
_CUE = re.compile(r"^[ \t]*(?:(\d{1,4}):)?(\d\d?):(\d\d)[.,]\d+ *-->.*\n((?:(?!.*-->).+\n?)*)", re.MULTILINE)
_VOICE = re.compile(r"<v[.\w]* ([^<>]*)>")
_MARKUP = re.compile(r"</?[a-zA-Z0-9][^<>]*>|\{\\[^{}]*\}")


def read(file: BinaryIO, ending: str) -> Extracted:
    text = "\n".join(as_utf8(file.read()).decode("utf-8-sig").splitlines()) + "\n"
    writer, began, last = Writer(), -_STRETCH_SECONDS, ""
    for cue in _CUE.finditer(text):
        at = int(cue[1] or 0) * 3600 + int(cue[2]) * 60 + int(cue[3])
        if not 0 <= at - began < _STRETCH_SECONDS:
            began = at
            writer.page(f"{at // 3600:02}:{at // 60 % 60:02}:{at % 60:02}")
        lines = html.unescape(_MARKUP.sub("", _VOICE.sub(r"\1: ", cue[4]))).strip().splitlines()
        if text[cue.end() : cue.end() + 1] not in ("", "\n") and lines and lines[-1].strip().isdecimal():
            lines.pop()  # the next cue's number, with no blank line before it
        # Rolling captions repeat their last line at the top of the next cue.
        fresh = lines[1:] if len(lines) > 1 and lines[0] == last else lines
        writer.paragraph(" ".join(fresh), b"\n")
        last = lines[-1] if lines else last
    return writer.done(ending, {})
