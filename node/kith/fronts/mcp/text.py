"""Each tool's result as lean text. No reply passes the ceiling, and one that is cut ends with how to go on."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import structs

from kith.access.names import is_friends_store
from kith.api.agent.handles import Handles
from kith.api.agent.tools import Moved, Saved, Stats
from kith.api.history import History, Removal
from kith.api.news.listing import News
from kith.api.recent import RecentNotes
from kith.api.stores import StoreInfo, StoreList
from kith.api.views import Chunks, Document, Links, Listing
from kith.errors import KithError
from kith.fronts.mcp.budget import MOST_TOKENS, fitting, shortened
from kith.fronts.mcp.hits import UNTRUSTED, search_text
from kith.fronts.text import safe_line, safe_text
from kith.ingest.indexing import IndexReport
from kith.notes.writing import Written
from kith.search.results import SearchResult

_SKIPS_SHOWN = 5
_CITES_SHOWN = 10
_TOKENS_FOR_AN_ENTRY = 14  # on average, in a listing
_TOOL_FOR_COMMAND = {
    "`kith list`": "list_documents",
    "`kith tree`": "list_documents",
    "`kith store list`": "list_stores",
    "`kith versions`": "list_versions",
    "with -s": "with `store`",
}


def as_text(result: object, handles: Handles, asked: Mapping[str, Any]) -> str:
    """`asked` is the call's arguments, from which the cursor goes on."""
    offset = asked.get("offset", 0)
    match result:
        case SearchResult():
            return search_text(result, handles, offset)
        case Document():
            return _document(result, asked.get("column", 0))
        case Chunks():
            return _chunks(result)
        case Listing():
            return _listing(result, asked.get("limit", 100))
        case Links():
            return _links(result, offset)
        case StoreList():
            return _page([_store(each) for each in result.stores], offset) or "There are no stores."
        case RecentNotes():
            lines = [
                f"{each.store}:{each.path} v{each.version} {each.written_at[:10]} {shortened(each.title, 16)}"
                for each in result.notes
            ]
            return _page(lines, offset, more=result.next is not None) or "There are no notes."
        case News():
            return _news(result)
        case History():
            lines = [f"v{each.version} {each.written_at} {each.size} bytes" for each in reversed(result.versions)]
            return f"{result.store}:{result.path}{', deleted' if result.deleted else ''}\n{_page(lines, offset)}"
        case Written():
            return _written(result, asked)
        case Removal():
            return f"Deleted {result.store}:{result.paths[0]}."
        case IndexReport():
            return _indexed(result)
        case Stats():
            counts = structs.asdict(result) | {"embedded": f"{result.embedded:.0%}"}
            return ", ".join(f"{count} {name}" for name, count in counts.items())
    raise TypeError(f"{type(result).__name__} has no text form")


def error_text(error: KithError) -> str:
    """An assistant has tools where a person has commands."""
    message = str(error)
    for command, tool in _TOOL_FOR_COMMAND.items():
        message = message.replace(command, tool)
    return f"{error.code}: {shortened(safe_line(message), 1000)}"


def _marked(lines: list[str], untrusted: bool) -> list[str]:
    return [UNTRUSTED, *(f"> {line}" for line in lines)] if untrusted else lines


def _room(untrusted: bool) -> int:
    """For a reply's body. Marking each line as untrusted can add half as much again."""
    return (MOST_TOKENS - 500) * 2 // 3 if untrusted else MOST_TOKENS - 500


def _page(lines: list[str], offset: int, *, more: bool = False, untrusted: bool = False) -> str:
    shown = fitting(map(safe_line, lines), _room(untrusted))
    cursor = [f"More: offset={offset + len(shown)}"] if more or len(shown) < len(lines) else []
    return "\n".join([*_marked(shown, untrusted and bool(shown)), *cursor])


def _numbered(text: str, first: int, untrusted: bool) -> Iterator[str]:
    """Only a line feed ends a line, as in citations. The user's own text stays exact, for edit_note to match."""
    for number, line in enumerate(text.removesuffix("\n").split("\n") if text else (), first):
        line = line.removesuffix("\r")
        yield f"{number}\t{safe_text(line) if untrusted else line}"


def _document(document: Document, column: int) -> str:
    first, last = document.lines.start, document.lines.end
    shown = fitting(_numbered(document.text, first, document.untrusted), _room(document.untrusted))
    reached, cursor = first + len(shown) - 1, []
    if len(shown) == 1 and (read := len(shown[0].partition("\t")[2])) < len(document.text.partition("\n")[0].rstrip()):
        cursor = [f'More: lines="{first}:{last}" column={column + read}']
    elif reached < last:
        cursor = [f'More: lines="{reached + 1}:{last}"']
    about = f"{document.store}:{shortened(document.path, 100)} lines {first}:{reached} of {document.total_lines}"
    if document.version:
        about += f", version {document.version}"
    if document.tags:
        about += f", tags: {shortened(' '.join(document.tags), 40)}"
    lines = _marked([safe_line(about), *shown], document.untrusted)
    return "\n".join([*lines, *_cites(document), *cursor])


def _cites(document: Document) -> list[str]:
    """What a note cites. Anyone may have named those paths."""
    places = [f"{each.path} {each.lines.start}:{each.lines.end}" for each in document.cites[:_CITES_SHOWN]]
    if len(document.cites) > _CITES_SHOWN:
        places.append(f"and {len(document.cites) - _CITES_SHOWN} more")
    untrusted = document.untrusted or any(each.untrusted for each in document.cites)
    return _marked([shortened(safe_line(f"Cites: {'; '.join(places)}"), 200)], untrusted) if places else []


def _chunks(result: Chunks) -> str:
    passages = ("\n".join(_numbered(each.text, each.lines.start, result.untrusted)) for each in result.chunks)
    if not (shown := fitting(passages, _room(result.untrusted))):
        return f"No passages. The document has {result.total}."
    first = result.chunks[0].position
    about = f"{result.store}:{shortened(result.path, 100)} passages {first}-{first + len(shown) - 1} of {result.total}"
    lines = _marked([safe_line(about), *"\n".join(shown).split("\n")], result.untrusted)
    return "\n".join([*lines, f"More: offset={first + len(shown)}"] if first + len(shown) < result.total else lines)


def _listing(listing: Listing, limit: int) -> str:
    """Names stand under their folder, which is given once. Long names end the page sooner."""
    pieces, folder = [], None
    for entry in listing.entries:
        parent, _, name = safe_line(entry.path).rpartition("/")
        line = f" {name}/" if entry.kind == "folder" else f" {name}"
        pieces.append(line if parent == folder else f"{listing.store}:{parent}/\n{line}")
        folder = parent
    if not (shown := fitting(pieces, min(max(limit, 100) * _TOKENS_FOR_AN_ENTRY, _room(listing.untrusted)))):
        return "Nothing."
    lines = "\n".join(shown).split("\n")
    if listing.next or len(shown) < len(pieces):
        last = listing.entries[len(shown) - 1]
        after = f"{last.path}/" if last.kind == "folder" else last.path
        lines.append(safe_line(f"More: after={json.dumps(after, ensure_ascii=False)}"))
    return "\n".join(_marked(lines, listing.untrusted))


def _links(links: Links, offset: int) -> str:
    lines = [f"to {each.path}" if each.path else f"to {each.target} (missing)" for each in links.links]
    lines += [f"from {each.path}" for each in links.backlinks]
    return _page(lines, offset, untrusted=is_friends_store(links.store)) or "No links."


def _news(news: News) -> str:
    lines = [
        safe_line(f"{each.store}:{each.path} {each.change} {each.at[:10]} {shortened(each.title, 16)}")
        for each in news.documents
    ]
    shown = fitting(lines, _room(untrusted=True))
    ending = [shortened(safe_line(notice), 60) for notice in news.notices[:_SKIPS_SHOWN]]
    if left := len(lines) - len(shown) + sum(news.more.values()):
        ending.append(f"{left} more. Raise `limit`, or narrow it with `store`, `since` or `query`.")
    return "\n".join([*(_marked(shown, untrusted=True) if shown else ["Nothing is new."]), *ending])


def _store(store: StoreInfo) -> str:
    facts = [] if store.kind == "local" else ["a friend's" if store.kind == "remote" else "a friend's, mirrored"]
    if store.documents is not None:
        facts.append(f"{store.documents} documents")
    if store.notes:
        facts.append(f"{store.notes} of them notes")
    if store.shared:
        facts.append("friends can read it")
    return f"{store.name}: {', '.join(filter(None, [*facts, store.problem]))}"


def _written(written: Written, asked: Mapping[str, Any]) -> str:
    if asked.get("check"):
        return "It applies. Nothing was written."
    lines = [f"{written.store}:{written.path} is at version {written.version}."]
    if written.readers:
        lines.append(f"It can be read by {', '.join(written.readers)}.")
    if asked.get("cite"):
        lines.append("Its citations are verified and kept.")
    if isinstance(written, Moved) and written.broken_links:
        lines.append(shortened(f"Links to it are now broken in: {', '.join(written.broken_links)}", 500))
    if isinstance(written, Saved) and written.near_copies:
        lines.append(f"It is a near copy of {', '.join(written.near_copies)}. Merge them, and delete one.")
    return "\n".join(map(safe_line, lines))


def _indexed(report: IndexReport) -> str:
    lines = [", ".join(f"{getattr(report, name)} {name}" for name in ("added", "updated", "removed", "unchanged"))]
    lines += [f"skipped ({skip.reason}): {skip.path}" for skip in report.skipped[:_SKIPS_SHOWN]]
    if len(report.skipped) > _SKIPS_SHOWN:
        lines.append(f"{len(report.skipped) - _SKIPS_SHOWN} more are skipped. Index one folder to see its own.")
    return "\n".join(shortened(safe_line(line), 200) for line in (*lines, *report.notices[:_SKIPS_SHOWN]))
