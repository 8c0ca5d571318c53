"""Moments, kept as milliseconds since 1970 in UTC; and ages, such as `30d`."""

import re
import time
from datetime import UTC, datetime, timedelta

from kith.errors import BadInputError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_536_000}
_AGE = re.compile(r"([0-9]{1,9}) ?(s|m|h|d|w|y|(?:second|minute|hour|day|week|year)s?)")
_YEAR_OR_MONTH = re.compile(r"[0-9]{4}(-[0-9]{2})?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_AGE = 1000 * _UNITS["y"]


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def iso(ms: int, *, exact: bool = False) -> str:
    """A peer may claim any number, so one outside the calendar is shown as its edge."""
    moment = _EPOCH + timedelta(seconds=min(max(ms // 1000, 0), 253_402_300_799), milliseconds=ms % 1000)
    return moment.isoformat(timespec="milliseconds" if exact else "seconds").replace("+00:00", "Z")


def parse_iso(text: str) -> datetime | None:
    """The start of an ISO 8601 year, month, day or moment. It has a zone only if the text gives one."""
    text = text.strip()
    try:
        return datetime.fromisoformat(f"{text}-01-01"[:10] if _YEAR_OR_MONTH.fullmatch(text) else text)
    except ValueError:
        return None


def milliseconds(moment: datetime) -> int:
    """A moment with no zone is read as UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // timedelta(milliseconds=1)


def from_iso(text: str) -> int | None:
    return milliseconds(moment) if (moment := parse_iso(text)) else None


def is_age(text: str) -> bool:
    return _AGE.fullmatch(text.strip().lower()) is not None


def parse_age(text: str) -> int:
    """An age in ms."""
    match = _AGE.fullmatch(text.strip().lower())
    if not match or not 0 < (seconds := int(match[1]) * _UNITS[match[2][0]]) <= _LONGEST_AGE:
        raise BadInputError(f"{text!r} is not an age. Write a number and s, m, h, d, w or y, such as 30d.")
    return seconds * 1000
