"""Brings a URL or feed source up to date."""

import contextlib
import mimetypes
from collections.abc import Iterator
from urllib.parse import urljoin, urlsplit

from msgspec import json, structs

from kith.ingest.extract import needs_parser
from kith.ingest.extract.decoding import codec_for
from kith.ingest.extract.feed import is_feed
from kith.ingest.extract.formats import version_of
from kith.ingest.extract.result import Extracted, Skipped
from kith.ingest.pipeline.intake import Intake
from kith.ingest.pipeline.reader import Reader
from kith.ingest.pipeline.waiting import JUDGED_AFRESH, Waiting
from kith.ingest.sources.fetch import Fetched, Fetcher, FetchError
from kith.ingest.sources.passes import Pass
from kith.store.content import sources
from kith.store.content.sources import DOUBT, WAITING, Seen, Skip, Source
from kith.store.store import Store
from kith.support.progress import Progress
from kith.support.times import now_ms
from kith_protocol.cid import digest

_TEASER_BYTES = 1000  # an entry shorter than this stands for the page that it links to
_MOST_LINKS_FOLLOWED = 200
_VERSION = version_of("")  # an address may hold any format


def refresh_url(store: Store, source: Source, intake: Intake, fetcher: Fetcher, how: Pass) -> Source:
    """Returns the source as it now stands. If it could not be read, its `unread` says why, and its documents stay."""
    with store.read() as snapshot:
        seen, skips = sources.seen(snapshot.db, source.name), sources.skips_by_file(snapshot.db, source.name)
    known = {name: each.signature for name, each in seen.items() if each.version == _VERSION and not how.rebuild}
    if how.shared:
        outdated = {name for name, each in seen.items() if each.version < _VERSION}
        held = (skip for file, skip in skips if skip.reason == WAITING or file in outdated)
        left_out = {skip.path for skip in held if skip.detail not in JUDGED_AFRESH}
        intake.hold_back(Waiting(source, left_out))
    elif any(skip.reason == WAITING for _, skip in skips):
        known = {}
    unread: tuple[Skip, ...] = ()
    retry_at = 0
    try:
        if now_ms() < source.retry_at:
            raise FetchError("it has asked kith to wait", (source.retry_at - now_ms()) / 1000)
        marks = known.get("", "")
        etag, _, last_modified = ("" if marks.startswith(DOUBT) else marks).partition("\n")
        fetched = fetcher.get(source.location.decode(), etag, last_modified)
        if fetched.data is not None:
            with contextlib.closing(Reader()) as reader:
                _take(fetched, known, intake, fetcher, reader, how.progress)
    except FetchError as error:
        unread = (Skip(intake.path_of(""), "unreadable", f"{error}; its documents are kept"),)
        retry_at = now_ms() + int(error.retry_after * 1000) if error.retry_after else 0
    intake.commit()
    return structs.replace(source, due_at=max(now_ms() + source.refresh_ms, retry_at), retry_at=retry_at, unread=unread)


def _take(
    fetched: Fetched, known: dict[str, str], intake: Intake, fetcher: Fetcher, reader: Reader, progress: Progress
) -> None:
    """Each entry of a feed is a file of its own that is never missed, so it stays when it scrolls off."""
    found = list(_read(fetched, reader))
    feed = is_feed(fetched.data or b"")
    entries = [each for each in found if feed and isinstance(each, Extracted) and each.member]
    complete = True
    for done, entry in enumerate(entries):
        progress("reading", done, len(entries))
        seen = Seen(digest(json.encode([entry.text, entry.metadata, entry.tags])).hex(), _VERSION)
        if known.get(entry.member) == seen.signature:
            continue
        whole, link = structs.replace(entry, member=""), entry.metadata.get("source")
        if isinstance(link, str) and len(entry.text) < _TEASER_BYTES and done < _MOST_LINKS_FOLLOWED:
            try:
                whole = _with_page(whole, fetcher.get(urljoin(fetched.url, link), from_public=fetched.public), reader)
            except (FetchError, ValueError) as error:
                complete = False
                failed = Skipped("unreadable", f"the page that it links to: {error}")
                found_now: list[Extracted | Skipped] = [failed] if intake.holds(entry.member) else [whole, failed]
                intake.take(entry.member, seen, iter(found_now), now_ms())
                continue
        intake.take(entry.member, seen, iter([whole]), now_ms())
    rest = [each for each in found if not (feed and isinstance(each, Extracted))]
    marks = f"{fetched.etag}\n{fetched.last_modified}" if complete else ""
    intake.take(
        "", Seen(marks, _VERSION), iter(rest), now_ms(), keep_absent=any(isinstance(each, Skipped) for each in rest)
    )


def _with_page(entry: Extracted, page: Fetched, reader: Reader) -> Extracted:
    article = next((each for each in list(_read(page, reader)) if isinstance(each, Extracted)), None)
    if not article or article.member:
        return entry
    shift = len(entry.text) + 1
    sections = tuple(structs.replace(section, start=section.start + shift) for section in article.sections)
    return structs.replace(entry, text=entry.text + b"\n" + article.text, sections=entry.sections + sections)


def _read(fetched: Fetched, reader: Reader) -> Iterator[Extracted | Skipped]:
    name, data = as_file(fetched)
    return reader.read(name, data=data)


def as_file(fetched: Fetched) -> tuple[str, bytes]:
    """A name that tells its format, and its bytes, in UTF-8 if the server named another charset."""
    data, name = fetched.data or b"", urlsplit(fetched.url).path
    if is_feed(data):
        return "feed.rss", data
    if fetched.media_type not in ("text/plain", "application/octet-stream") or not name.rpartition("/")[2]:
        name += {"text/markdown": ".md"}.get(fetched.media_type) or mimetypes.guess_extension(fetched.media_type) or ""
    if fetched.charset and (fetched.media_type.startswith("text/") or not needs_parser(name)):
        with contextlib.suppress(LookupError, ValueError):
            data = data.decode(codec_for(fetched.charset)).encode()
    return name, data
