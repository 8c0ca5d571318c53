"""Shows a cell's date or time as its Excel format does."""

import re
from datetime import datetime, timedelta

from kith.ingest.extract.sheets.format_codes import Token, literal, sections_of

ISO_DATE = "yyyy-mm-dd"
DATE_CODE = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\]", re.IGNORECASE)

# The reader's own long date, and the years of a Japanese era: neither can be told from the format alone.
_LOCAL = re.compile(r"\[\$-(?:f800|x-sysdate)\]|e+|g+")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_MISSING_LEAP_DAY = 60  # Excel counts a 29 February 1900


def shown_date(days: float, section: tuple[Token, ...], from_1904: bool) -> str:
    """Empty if the number is no date."""
    if any(_LOCAL.fullmatch(token.lower()) for token in section):
        section = sections_of(ISO_DATE)[0]
    codes = [token.lower() for token in section]
    seconds = round(days * 86_400, codes.count("0"))
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if days < _MISSING_LEAP_DAY else 30)
    if not 0 <= seconds < (datetime.max - epoch).total_seconds() - 1:
        return ""
    moment = epoch + timedelta(seconds=seconds)
    decimals = iter(f"{moment.microsecond:06}")
    texts = []
    for at, code in enumerate(codes):
        if code == "0":
            texts.append(next(decimals, "0"))
        elif code in ("am/pm", "a/p"):
            texts.append(code.upper().split("/")[moment.hour // 12])
        elif not DATE_CODE.fullmatch(code):
            texts.append(literal(section[at]))
        elif code.startswith("["):  # a duration
            texts.append(str(int(seconds // _SECONDS_IN[code[1]])).zfill(len(code) - 2))
        else:
            texts.append(_part(moment, codes, at))
    return "".join(texts)


def _part(moment: datetime, codes: list[str], at: int) -> str:
    letter, width = codes[at][0], len(codes[at])
    if letter == "y":
        return str(moment.year) if width > 2 else f"{moment.year % 100:02}"
    if letter in "md" and width > 2:
        name = _MONTHS[moment.month - 1] if letter == "m" else _DAYS[moment.weekday()]
        return name[:3] if width == 3 else name
    twelve_hours = "am/pm" in codes or "a/p" in codes
    numbers = {
        "m": moment.minute if _is_minutes(codes, at) else moment.month,
        "d": moment.day,
        "h": (moment.hour % 12 or 12) if twelve_hours else moment.hour,
        "s": moment.second,
    }
    return str(numbers[letter]).zfill(min(width, 2))


def _is_minutes(codes: list[str], at: int) -> bool:
    """`mm` is minutes after hours or before seconds, and otherwise the month."""
    before = [code for code in codes[:at] if DATE_CODE.fullmatch(code)]
    after = [code for code in codes[at + 1 :] if DATE_CODE.fullmatch(code)]
    return "h" in "".join(before[-1:]) or "s" in "".join(after[:1])
