"""The pieces of an Excel number format, such as `[$€-407] #,##0.00;[Red]-#,##0.00`."""

import re
from functools import lru_cache

Token = str

_LONGEST = 255  # as in Excel
_TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|e+|g+|.', re.IGNORECASE)


@lru_cache(1000)
def sections_of(code: str) -> tuple[tuple[Token, ...], ...]:
    """For positive numbers, negative numbers, zero and text, as far as the code tells them apart."""
    sections: list[list[Token]] = [[]]
    for token in _TOKEN.findall(code[:_LONGEST] or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return tuple(map(tuple, sections))


def literal(token: Token) -> str:
    """What a token shows when it stands for no part of the value."""
    if token.startswith("[$"):  # a currency's sign, and its country
        return token[2:-1].partition("-")[0]
    if token.startswith(("[", "_", "*")):  # a colour, a condition or padding
        return ""
    return token[1:] if token.startswith("\\") else token.strip('"')
