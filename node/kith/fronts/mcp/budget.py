"""Keeps replies within a number of tokens. The client's tokenizer is not known, so the counts are estimates."""

import re
from collections.abc import Iterable

MOST_TOKENS = 6000  # in any one reply

# Each match is about one token: part of a word or number, a mark, a line's end, or a run of indentation.
_TOKEN = re.compile(r" [A-Z]?[a-z]{1,8}|[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|[0-9]{1,2}|[^ ]| {2,4}")


def tokens_in(text: str) -> int:
    """Byte-level tokenizers spend more on other scripts, so their further bytes count too."""
    return len(_TOKEN.findall(text)) + (len(text.encode(errors="replace")) - len(text)) // 2


def opening(text: str, tokens: int) -> str:
    """The longest start of a text that fits."""
    text = text[: max(tokens, 0) * 10]
    while (cost := tokens_in(text)) > tokens and text:
        text = text[: min(len(text) * tokens // cost, len(text) - 1)]
    return text


def shortened(text: str, tokens: int) -> str:
    """The same, ending at a word, and marked if anything is left out."""
    if (kept := opening(text, tokens)) == text:
        return text
    return (kept.rpartition(" ")[0] if " " in kept[-20:] else kept) + "…"


def fitting(pieces: Iterable[str], tokens: int = MOST_TOKENS - 200) -> list[str]:
    """The first pieces that fit together, and always one. The default leaves room for a heading and a cursor."""
    kept: list[str] = []
    for piece in pieces:
        if (cost := tokens_in(piece[: tokens * 10]) + 1) > tokens:
            return kept or [opening(piece, tokens)]
        kept.append(piece)
        tokens -= cost
    return kept
