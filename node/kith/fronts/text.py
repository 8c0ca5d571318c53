"""Makes anyone's text safe to print: it can neither control a terminal nor pass for a line of kith's own."""

import re

# Controls, the marks that reorder text, line separators, lone surrogates, and invisible tag characters.
_UNSAFE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)


def safe_text(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def safe_line(text: object) -> str:
    return safe_text(str(text).replace("\r", " ")).replace("\n", " ").replace("\t", " ")
