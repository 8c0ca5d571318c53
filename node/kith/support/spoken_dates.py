"""Dates as people type them in a filter: `2026-04`, `30d`, `yesterday`, `last march`, `2 weeks ago`.

A day begins at the user's own midnight. A period stands for its start, so `before:march` ends with February.
"""

import calendar
import re
from datetime import UTC, date, datetime, time, timedelta

from msgspec import Struct

from kith.errors import BadInputError
from kith.support.times import is_age, milliseconds, parse_age, parse_iso

# Not from `calendar`, whose names follow the locale.
_MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_AWAY = {"today": 0, "yesterday": -1, "tomorrow": 1}
_AGO = re.compile(r"([0-9]{1,4}|an?) ?(day|week|month|mo|year)s?(?: ago)?")
_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?")
_DAY_OF_MONTH = re.compile(r"([0-9]{1,2})(?:st|nd|rd|th)?")


class Bound(Struct, frozen=True):
    """One end of a range of dates, in ms."""

    moment: int
    clock: int  # what the user's clock showed then, read as UTC: for documents that state a date with no zone


def parse_bound(text: str, now: datetime | None = None) -> Bound:
    if bound := read_bound(text, now):
        return bound
    raise BadInputError(
        f"{text!r} is not a date. Write it as 2026-04-10, 2026-04 or 2026, as yesterday or last march, "
        "or as an age such as 30d."
    )


def read_bound(text: str, now: datetime | None = None) -> Bound | None:
    """None if the text is no date."""
    now = (now or datetime.now(UTC)).astimezone()
    try:
        if not (moment := parse_iso(text) or _in_words(text.strip().lower(), now)):
            return None
    except (ValueError, OverflowError, BadInputError):  # such as 31 April, or 0d
        return None
    clock = moment.replace(tzinfo=None)
    if not moment.tzinfo:
        try:
            moment = moment.astimezone()
        except (ValueError, OverflowError, OSError):  # the system knows no zone for so distant a year
            moment = moment.replace(tzinfo=now.tzinfo)
    return Bound(milliseconds(moment), milliseconds(clock))


def _in_words(text: str, now: datetime) -> datetime | None:
    if is_age(text):
        return (now - timedelta(milliseconds=parse_age(text))).astimezone()
    if found := _YEAR_FIRST.fullmatch(text):
        return datetime(int(found[1]), int(found[2]), int(found[3] or 1))
    words = [word for word in re.split(r"[\s,_-]+", text) if word not in ("", "of", "the")]
    if words[-1:] == ["ago"] and len(words) == 3 and words[1].startswith(("hour", "minute")):
        return _in_words(f"{'1' if words[0] in ('a', 'an') else words[0]} {words[1]}", now)
    day = _relative(words, now.date()) or _named(words, now.date())
    return datetime.combine(day, time()) if day else None


def _relative(words: list[str], today: date) -> date | None:
    match words:
        case [word] if word in _DAYS_AWAY:
            return today + timedelta(_DAYS_AWAY[word])
        case ["this" | "last" as which, "week" | "month" | "year" as unit]:
            starts = {
                "week": today - timedelta(today.weekday()),
                "month": today.replace(day=1),
                "year": today.replace(month=1, day=1),
            }
            return _back(starts[unit], 1 if which == "last" else 0, unit)
    if found := _AGO.fullmatch(" ".join(words).removeprefix("last ").removeprefix("past ")):
        return _back(today, int(found[1]) if found[1].isdigit() else 1, found[2])
    return None


def _back(day: date, count: int, unit: str) -> date:
    if unit in ("day", "week"):
        return day - timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 - count * (12 if unit == "year" else 1), 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _named(words: list[str], today: date) -> date | None:
    """A weekday, or a month with perhaps a day and a year. It is the latest such; `last` leaves out the present one."""
    which = words[0] if words[:1] in (["last"], ["this"]) else ""
    words = words[1:] if which else words
    if len(words) == 1 and (weekday := _place(words[0], _WEEKDAYS)) is not None:
        days = (today.weekday() - weekday) % 7
        return today - timedelta(7 if which == "last" and not days else days)
    months = [place + 1 for word in words if (place := _place(word, _MONTHS)) is not None]
    days_of_month = [int(found[1]) for word in words if (found := _DAY_OF_MONTH.fullmatch(word))]
    years = [int(word) for word in words if re.fullmatch(r"[0-9]{4}", word)]
    if len(months) != 1 or len(days_of_month) > 1 or len(years) > 1 or 1 + len(days_of_month + years) < len(words):
        return None
    month, day = months[0], days_of_month[0] if days_of_month else 1
    if years or which == "this":
        return date(years[0] if years else today.year, month, day)
    is_to_come = (month, day) > (today.month, today.day)
    is_present = month == today.month and (day == today.day or not days_of_month)
    return date(today.year - 1 if is_to_come or (which == "last" and is_present) else today.year, month, day)


def _place(word: str, names: tuple[str, ...]) -> int | None:
    """Where a name stands among them. It may be cut short to three letters."""
    word = word.removesuffix(".")
    return next((at for at, name in enumerate(names) if len(word) >= 3 and name.startswith(word)), None)
