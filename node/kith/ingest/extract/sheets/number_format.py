"""Shows a cell's value as its Excel number format does: 0.0435 under `0.00%` is 4.35%.

A file does not say in which language it was viewed, so separators and the names of months are English.
"""

import math
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from kith.ingest.extract.sheets.date_format import DATE_CODE, ISO_DATE, shown_date
from kith.ingest.extract.sheets.format_codes import Token, literal, sections_of

GENERAL = "General"
# Formats that a file names by number alone. Those that follow the reader's country are given in ISO's order.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: f"{ISO_DATE} hh:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((32, 33, 34, 35), "h:mm:ss"),
    **dict.fromkeys((14, 27, 28, 29, 30, 31, 36, *range(50, 59)), ISO_DATE),
}

_DIGITS = ("0", "#", "?")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_PLAIN_DIGITS = re.compile(r"(?:#+,)?#*0(?:\.(0+))?")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)  # a double has 309 digits at most, and a format 255 places


class _Plain(NamedTuple):
    """A section as most are, such as `$#,##0.00` or `0.0%`. Python's own formatting can fill it, and far sooner."""

    before: str
    after: str
    scale: int  # the power of ten by which a value is multiplied
    last_place: Decimal
    specification: str

    def show(self, value: float) -> str:
        rounded = _EXACT.quantize(Decimal(_general(value)).scaleb(self.scale), self.last_place)
        return f"{self.before}{rounded:{self.specification}}{self.after}"


class _Section(NamedTuple):
    tokens: tuple[Token, ...]
    condition: re.Match[str] | None = None
    is_date: bool = False
    plain: _Plain | None = None


def shown(value: float | str, code: str, from_1904: bool = False) -> str:
    if isinstance(value, str):
        return value if code == GENERAL else _text(value, code)
    return _general(value) if code == GENERAL or not math.isfinite(value) else _formatted(value, code, from_1904)


def _text(value: str, code: str) -> str:
    sections = sections_of(code)
    if len(sections) <= 3 and "@" not in sections[-1]:
        return value
    return "".join(value if token == "@" else literal(token) for token in sections[-1])


@lru_cache(10_000)  # dates and prices recur
def _formatted(value: float, code: str, from_1904: bool) -> str:
    section, with_sign = _section_for(value, _numeric_sections(code))
    if section.is_date:
        return shown_date(value, section.tokens, from_1904) or _general(value)
    text = (section.plain.show(abs(value)) if section.plain else _number(abs(value), section.tokens)).strip()
    return f"-{text}" if with_sign and value < 0 and any(digit in text for digit in "123456789") else text


def _general(value: float) -> str:
    return f"{value:.15g}"


@lru_cache(1000)
def _numeric_sections(code: str) -> list[_Section]:
    return [
        _Section(
            tokens,
            next(filter(None, map(_CONDITION.fullmatch, tokens)), None),
            any(map(DATE_CODE.fullmatch, tokens)),
            _as_plain(tokens),
        )
        for tokens in sections_of(code)[:3]
        if "@" not in tokens
    ] or [_Section((GENERAL,))]


def _as_plain(tokens: tuple[Token, ...]) -> _Plain | None:
    if not (places := [at for at, token in enumerate(tokens) if token in _DIGITS]):
        return None
    before, digits, after = tokens[: places[0]], "".join(tokens[places[0] : places[-1] + 1]), tokens[places[-1] + 1 :]
    found = _PLAIN_DIGITS.fullmatch(digits)
    if not found or any(token.upper() in (".", ",", "/", "E+", "E-") for token in (*before, *after)):
        return None
    return _Plain(
        "".join(map(literal, before)),
        "".join(map(literal, after)),
        2 * tokens.count("%"),
        Decimal(1).scaleb(-len(found[1] or "")),
        ",f" if "," in digits else "f",
    )


def _section_for(value: float, numeric: list[_Section]) -> tuple[_Section, bool]:
    """The section that applies, and whether a minus sign must be added to it."""
    if any(section.condition for section in numeric):
        for section in numeric:
            if not (condition := section.condition) or _COMPARISONS[condition[1]](value, float(condition[2])):
                return section, {"-", "("}.isdisjoint(map(literal, section.tokens))
        return _Section((GENERAL,)), True
    if value < 0 and len(numeric) > 1:
        return numeric[1], False
    return numeric[2 if value == 0 and len(numeric) > 2 else 0], True


def _number(value: float, section: tuple[Token, ...]) -> str:
    tokens = list(section)
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(_general(value) if token.title() == GENERAL else literal(token) for token in tokens)
    if "/" in tokens[places[0] : places[-1] + 2]:
        return _fraction(value, tokens, places)
    exact = Decimal(_general(value)).scaleb(2 * tokens.count("%"))
    while tokens[places[-1] + 1 : places[-1] + 2] == [","]:  # each comma after the digits stands for a thousand
        exact = exact.scaleb(-3)
        del tokens[places[-1] + 1]
    marker = next((at for at, token in enumerate(tokens) if token.upper() in ("E+", "E-")), None)
    if marker is None:
        return _decimal(exact, tokens)
    mantissa = tokens[:marker]
    step = max(sum(token in _DIGITS for token in _halves(mantissa)[0]), 1)  # `##0.0E+0` has exponents in threes
    exponent = exact.adjusted() // step * step if exact else 0
    sign = "-" if exponent < 0 else tokens[marker][1].strip("-")
    return f"{_decimal(exact.scaleb(-exponent), mantissa)}E{sign}{_whole(str(abs(exponent)), tokens[marker + 1 :])}"


def _halves(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """Those before the decimal point, and those after it."""
    point = tokens.index(".") if "." in tokens else len(tokens)
    return tokens[:point], tokens[point + 1 :]


def _decimal(exact: Decimal, tokens: list[Token]) -> str:
    before, after = _halves(tokens)
    rounded = _EXACT.quantize(exact, Decimal(1).scaleb(-sum(token in _DIGITS for token in after)))
    whole, _, decimals = f"{rounded:f}".partition(".")
    digits = iter(decimals.rstrip("0"))
    rest = "".join(next(digits, token.strip("#?")) if token in _DIGITS else literal(token) for token in after)
    return _whole(whole.lstrip("0"), before) + ("." if "." in tokens else "") + rest


def _whole(digits: str, tokens: list[Token]) -> str:
    """Fills the places from the right, as a telephone number's format needs. The first takes all that is left."""
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(map(literal, tokens)) + digits
    first, last = places[0], places[-1]
    texts = [literal(token) for token in tokens]
    if "," in tokens[first:last]:
        digits = digits.zfill(tokens.count("0"))
        texts[first : last + 1] = [re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)]
        return "".join(texts)
    for at in reversed(places):
        taken, digits = (digits, "") if at == first else (digits[-1:], digits[:-1])
        texts[at] = taken or tokens[at].strip("#?")
    return "".join(texts)


def _fraction(value: float, tokens: list[Token], places: list[int]) -> str:
    slash = tokens.index("/", places[0])
    end = next((at for at in range(slash + 1, len(tokens)) if tokens[at] not in "#?0123456789"), len(tokens))
    below = "".join(tokens[slash + 1 : end])
    has_whole = any(token not in _DIGITS for token in tokens[places[0] : slash])
    if below.isdecimal() and int(below):
        numerator, denominator = round(Fraction(value) * int(below)), int(below)
    else:
        numerator, denominator = Fraction(value).limit_denominator(max(10 ** len(below) - 1, 1)).as_integer_ratio()
    whole, numerator = divmod(numerator, denominator) if has_whole else (0, numerator)
    parts = [str(whole) if whole else "", f"{numerator}/{denominator}" if numerator else ""]
    text = " ".join(filter(None, parts)) or "0"
    return "".join([*map(literal, tokens[: places[0]]), text, *map(literal, tokens[end:])])
