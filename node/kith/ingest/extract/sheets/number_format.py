"""Shows a cell's value as its Excel number format does: 0.0435 under `0.00%` is 4.35%.

A file does not say in which language it was viewed, so separators and the names of months are English.
"""

import math
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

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
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)  # a double has 309 digits at most, and a format 255 places


@lru_cache(10_000)  # dates and prices recur, and formatting is most of what a sheet costs
def shown(value: float | str, code: str, from_1904: bool = False) -> str:
    sections = sections_of(code)
    if isinstance(value, str):
        has_text_section = len(sections) > 3 or "@" in sections[-1]
        return (
            "".join(value if token == "@" else literal(token) for token in sections[-1]) if has_text_section else value
        )
    if code == GENERAL or not math.isfinite(value):
        return _general(value)
    section, with_sign = _section_for(value, sections)
    if _is_date(section):
        return shown_date(value, section, from_1904) or _general(value)
    text = _number(abs(value), section).strip()
    return f"-{text}" if with_sign and value < 0 and any(digit in text for digit in "123456789") else text


def _general(value: float) -> str:
    return f"{value:.15g}"


@lru_cache(1000)
def _is_date(section: tuple[Token, ...]) -> bool:
    return any(DATE_CODE.fullmatch(token) for token in section)


def _section_for(value: float, sections: tuple[tuple[Token, ...], ...]) -> tuple[tuple[Token, ...], bool]:
    """The section that applies, and whether a minus sign must be added to it."""
    numeric = [section for section in sections[:3] if "@" not in section] or [(GENERAL,)]
    conditions = [_condition(section) for section in numeric]
    if any(conditions):
        for section, condition in zip(numeric, conditions, strict=True):
            if not condition or _COMPARISONS[condition[1]](value, float(condition[2])):
                return section, "-" not in map(literal, section) and "(" not in map(literal, section)
        return (GENERAL,), True
    if value < 0 and len(numeric) > 1:
        return numeric[1], False
    return numeric[2 if value == 0 and len(numeric) > 2 else 0], True


@lru_cache(1000)
def _condition(section: tuple[Token, ...]) -> re.Match[str] | None:
    return next(filter(None, map(_CONDITION.fullmatch, section)), None)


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
