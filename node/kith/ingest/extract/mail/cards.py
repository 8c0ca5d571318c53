"""iCalendar and vCard, which share a syntax: one document for each event, task or person."""

import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from vobject.base import ParseError, getLogicalLines, textLineToContentLine

from kith.ingest.extract.decoding import as_utf8
from kith.ingest.extract.result import Extracted, ReadInner, Skipped, SkippedError
from kith.ingest.extract.sensitivity import SENSITIVITY, mark_for
from kith.ingest.extract.writer import Writer, one_line

_KINDS = ("VEVENT", "VTODO", "VJOURNAL", "VCARD")
# The properties that a reader is shown, in this order.
_LABELS = {
    "DTSTART": "Starts",
    "DTEND": "Ends",
    "DUE": "Due",
    "RRULE": "Repeats",
    "LOCATION": "Place",
    "STATUS": "Status",
    "ORGANIZER": "Organiser",
    "ATTENDEE": "Guest",
    "NICKNAME": "Nickname",
    "ORG": "Organisation",
    "TITLE": "Position",
    "ROLE": "Role",
    "TEL": "Phone",
    "EMAIL": "Email",
    "IMPP": "Messaging",
    "X-SOCIALPROFILE": "Profile",
    "ADR": "Address",
    "LABEL": "Address",
    "BDAY": "Birthday",
    "ANNIVERSARY": "Anniversary",
    "RELATED": "Related",
    "X-ABRELATEDNAMES": "Related",
    "CONTACT": "Contact",
    "URL": "URL",
}
_PROSE = ("DESCRIPTION", "COMMENT", "NOTE")
_DATES = ("DTSTART", "DTEND", "DUE", "BDAY", "ANNIVERSARY")
_APPLE_ACCESS = "X-CALENDARSERVER-ACCESS"  # Apple's CLASS, which may stand on the calendar around an event
_TELLING_TYPES = ("home", "work", "cell", "fax")
_MOMENT = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?:T(\d\d):?(\d\d):?\d\d(Z?))?")
_ESCAPE = re.compile(r"\\(.)")
_MARKUP = re.compile(r"<(?:br|p|a|b|div|ul|html)[ />]")  # Google Calendar puts HTML in a description


class _Property(NamedTuple):
    value: str  # still escaped
    parameters: dict[str, list[str]]


_Card = dict[str, list[_Property]]


def read_all(file: BinaryIO, ending: str, read_inner: ReadInner) -> Iterator[Extracted | Skipped]:
    """A file with one card is that card. In any other, each card is a member."""
    cards = list(_cards(as_utf8(file.read()).decode("utf-8-sig")))
    if not cards:
        raise SkippedError("no-text", "it holds no event, task or person")
    type = "vcf" if ending in ("vcf", "vcard") else "ics"
    # A changed occurrence of a private event need not say again that it is private.
    marked = [(card, _first(card, "UID"), _mark(card)) for card in cards]
    by_uid = {uid: mark for _, uid, mark in marked if uid and mark}
    for card, uid, mark in marked:
        yield _document(card, type, _name_of(card) if len(cards) > 1 else "", mark or by_uid.get(uid, ""))


def _cards(text: str) -> Iterator[_Card]:
    """Line by line, since vobject's reader of whole files gives up on all of one for a single bad value."""
    open_parts: list[tuple[str, _Card]] = []
    for raw, number in getLogicalLines(io.StringIO(text, newline=None), allowQP=True):
        try:
            line = textLineToContentLine(raw, number)
        except (ParseError, LookupError, ValueError):
            continue
        if line.name == "BEGIN":
            around = open_parts[-1][1] if open_parts else {}
            inherited = {_APPLE_ACCESS: around[_APPLE_ACCESS][:1]} if _APPLE_ACCESS in around else {}
            open_parts.append((line.value.strip().upper(), defaultdict(list, inherited)))
        elif line.name == "END" and open_parts:
            kind, card = open_parts.pop()
            if kind in _KINDS and card:
                yield card
        elif open_parts:
            parameters = {**line.params, "TYPE": [*line.params.get("TYPE", ()), *line.singletonparams]}
            open_parts[-1][1][line.name].append(_Property(line.value, parameters))
    yield from (card for kind, card in open_parts if kind in _KINDS and card)  # the file was cut short


def _document(card: _Card, type: str, member: str, mark: str) -> Extracted:
    writer, title = Writer(), _title(card)
    writer.heading(1, title or "Untitled")
    lines = (_line(name, each) for name in _LABELS for each in card[name] if each.value.strip("; "))
    writer.paragraph("\n".join(dict.fromkeys(lines)))
    for text in (_unescaped(each.value) for name in _PROSE for each in card[name]):
        if _MARKUP.search(text):
            from kith.ingest.extract.html import write_html

            write_html(writer, text.replace("\n", "<br>").encode(errors="replace"), below=1)
        else:
            writer.paragraph(text)
    organisers = [_shown("ORGANIZER", each) for each in card["ORGANIZER"]]
    fields = {"title": title, "date": _day(card), "creator": organisers, "identifier": _first(card, "UID")}
    tags = [tag for each in card["CATEGORIES"] for tag in _split(each.value, ",")]
    return writer.done(type, fields | {SENSITIVITY: mark}, tags, member)


def _mark(card: _Card) -> str:
    marks = (mark_for(each.value) for name in ("CLASS", _APPLE_ACCESS) for each in card[name])
    return next(filter(None, marks), "")


def _name_of(card: _Card) -> str:
    """Stays the same wherever the card lies in its file. A changed occurrence of an event shares its UID."""
    identity = [
        card[name] for name in (("UID", "RECURRENCE-ID") if card["UID"] else ("DTSTART", "TEL", "EMAIL", "ADR"))
    ]
    mark = hashlib.sha256(ascii([[each.value for each in values] for values in identity]).encode()).hexdigest()[:8]
    return " ".join(filter(None, [_day(card), one_line(_title(card).replace("/", " "), 60), mark]))


def _title(card: _Card) -> str:
    family, *given = _split(card["N"][0].value, ";")[:3] if card["N"] else [""]
    name = " ".join([*given, family]).strip()
    return _first(card, "SUMMARY") or _first(card, "FN") or name or _first(card, "ORG").strip(";")


def _day(card: _Card) -> str:
    moment = _MOMENT.match(_first(card, "DTSTART") or _first(card, "DUE"))
    return "-".join(moment.groups()[:3]) if moment else ""


def _line(name: str, stated: _Property) -> str:
    types = [type for type in ",".join(stated.parameters["TYPE"]).lower().split(",") if type in _TELLING_TYPES]
    label = f"{_LABELS[name]} ({', '.join(types)})" if types else _LABELS[name]
    return f"{label}: {' '.join(_shown(name, stated).split())}"


def _shown(name: str, stated: _Property) -> str:
    if name in _DATES and (moment := _MOMENT.fullmatch(stated.value.strip())):
        year, month, day, hour, minute, is_utc = moment.groups()
        zone = "UTC" if is_utc else " ".join(stated.parameters.get("TZID", ()))
        return f"{year}-{month}-{day} {hour}:{minute} {zone}".strip() if hour else f"{year}-{month}-{day}"
    if name in ("ADR", "ORG"):
        return ", ".join(filter(None, _split(stated.value, ";")))
    value = re.sub(r"(?i)^(?:mailto|tel):", "", _unescaped(stated.value))
    return f"{stated.parameters['CN'][0]} <{value}>" if stated.parameters.get("CN") else value


def _first(card: _Card, name: str) -> str:
    return _unescaped(card[name][0].value).strip() if card[name] else ""


def _split(value: str, separator: str) -> list[str]:
    return [_unescaped(part).strip() for part in re.split(rf"(?<!\\){separator}", value)]


def _unescaped(value: str) -> str:
    return _ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], value)
