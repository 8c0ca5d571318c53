"""`search` and `verify`."""

import os
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from typer import Argument, Option

import kith
from kith.fronts.cli import last_search
from kith.fronts.cli.app import app
from kith.fronts.cli.client import call_daemon
from kith.fronts.cli.hits import result_lines
from kith.fronts.cli.layout import ORDINARY_SKIPS
from kith.fronts.cli.options import Stores, given, pairs
from kith.fronts.cli.terminal import plain, read_input, terminal
from kith.fronts.text import safe_line
from kith.home.location import find_home

_SPACED_FILTER = re.compile(r'^(-?(?:tag|path|author|from|after|before):)([^\s":]+ [^":]+)$')
_FILE_STATES = {
    "unchanged": "; the file is unchanged",
    "changed": "; the file has changed since",
    "missing": "; the file is gone",
}


@app.command()
def search(
    query: Annotated[
        list[str] | None,
        Argument(
            metavar="QUERY",
            help='Plain words, with "phrases", -exclusions, word*, OR, and filters such as tag:x. '
            "With no words, the newest documents are listed.",
        ),
    ] = None,
    stores: Stores = None,
    folder: Annotated[
        str | None,
        Option("--in", metavar="DIR", help="Index or refresh this folder in a store of its own, then search it."),
    ] = None,
    limit: Annotated[int | None, Option("-n", "--limit", metavar="N", help="How many hits (10).")] = None,
    offset: Annotated[int, Option(metavar="N", help="Leave out the first N hits.")] = 0,
    sort: Annotated[
        Literal["best", "newest"], Option(metavar="best|newest", help="By score, or the good matches by date (best).")
    ] = "best",
    documents: Annotated[bool, Option("--documents", help="One hit for each document.")] = False,
    like: Annotated[str | None, Option(metavar="PATH", help="Find documents like this one.")] = None,
    mode: Annotated[str | None, Option("--mode", metavar="MODE", help="hybrid, keyword or semantic.")] = None,
    rerank: Annotated[
        bool, Option("--rerank", help="Have a cross-encoder read the top 20; slower and better.")
    ] = False,
    explain: Annotated[bool, Option("--explain", help="Show why each hit ranks where it does.")] = False,
    min_score: Annotated[float | None, Option(metavar="X", help="Leave out hits that score less.")] = None,
    tags: Annotated[
        list[str] | None, Option("--tag", metavar="TAG", help="Only documents with this tag, or one nested under it.")
    ] = None,
    meta: Annotated[list[str] | None, Option(metavar="K=V", help="Only documents with this metadata.")] = None,
    path: Annotated[
        str | None,
        Option("--path", metavar="PATH", help="Only documents under this path, in a store or on disk; or a glob."),
    ] = None,
    types: Annotated[
        list[str] | None,
        Option("--type", metavar="TYPE", help="Only documents of this type, such as pdf, word, email or python."),
    ] = None,
    after: Annotated[
        str | None,
        Option(metavar="DATE", help="Only documents from this date on: 2026-04, 30d, yesterday, last march."),
    ] = None,
    before: Annotated[str | None, Option(metavar="DATE", help="Only documents before this date.")] = None,
    peers: Annotated[bool, Option("--peers", help="Ask friends too; they see the query.")] = False,
    from_peers: Annotated[
        list[str] | None, Option("--from", metavar="PEER", help="Only this peer's stores; `you` for your own.")
    ] = None,
    max_hops: Annotated[
        int | None, Option(metavar="N", help="Only stores that came through at most N introducers.")
    ] = None,
    timeout: Annotated[float | None, Option(metavar="S", help="How long to wait for friends (5).")] = None,
) -> None:
    """Search your stores and mirrors."""
    if folder:
        stores = [_index_folder(folder, embed=mode != "keyword"), *(stores or ())]
    request = given(
        query=_as_typed(query) if query else None,
        stores=stores,
        limit=limit,
        offset=offset,
        sort=sort,
        documents=documents,
        like=like,
        like_anywhere=True,
        mode=mode,
        rerank=rerank,
        explain=explain,
        min_score=min_score,
        tags=tags,
        meta=pairs(meta),
        path=path,
        type=types,
        after=after,
        before=before,
        peers=peers or None,
        from_peers=from_peers,
        max_hops=max_hops,
        timeout=timeout,
        proofs=terminal.as_json,
        excerpts=True,
        base=_working_folder(),
    )
    result = terminal.with_consent(lambda yes: _search(request | {"yes": yes}))
    last_search.remember(find_home(), result["citations"], offset + 1)
    if terminal.as_json:  # excerpts were wanted only for their line numbers
        for citation in result["citations"]:
            citation.pop("excerpt", None)
    terminal.show(result, lambda _: result_lines(result, offset, by_date=sort == "newest"))


def _as_typed(words: list[str]) -> str:
    """The shell takes the quotes off `path:"my notes"`, so they are put back. One word alone is a whole query."""
    if len(words) == 1:
        return words[0]
    return " ".join(_SPACED_FILTER.sub(r'\1"\2"', word) for word in words)


def _search(request: dict[str, Any]) -> Any:
    """Through the daemon if there is one, unless dates must be read in a zone that the daemon may not share."""
    is_dated = "after" in request or "before" in request or re.search(r"(?i)after:|before:", request.get("query", ""))
    if not (is_dated and "TZ" in os.environ) and (result := call_daemon(find_home(), "/v1/search", request)):
        return result
    if "query" in request and request.get("mode") != "keyword":
        from kith.api.head_start import expect_search_by_meaning

        expect_search_by_meaning(find_home())
    with kith.Node() as node:
        return plain(node.search(**request))


def _working_folder() -> str | None:
    try:
        return os.getcwd()
    except OSError:  # it has been deleted
        return None


def _index_folder(folder: str, *, embed: bool) -> str:
    """Bring the folder's own store up to date, and return its name."""
    with kith.Node() as node:
        store, report = terminal.with_consent(
            lambda yes: node.index_folder(folder, embed=embed, yes=yes, progress=terminal.progress)
        )
    for notice in report.notices:
        terminal.say(notice)
    if left_out := sum(skip.reason not in ORDINARY_SKIPS for skip in report.skipped):
        terminal.say(f"{left_out} of its files could not be read. See `kith status --skipped`.")
    return store


@app.command()
def verify(file: Annotated[str, Argument(metavar="FILE", help="JSON, or - for standard input.")]) -> None:
    """Check a saved citation or search result, offline."""
    with kith.Node() as node:
        terminal.show(node.verify(read_input(file)), _verified)


def _verified(result: Any) -> Iterator[str]:
    for each in result["citations"]:
        citation, provenance = each["citation"], each["citation"]["provenance"]
        signers = "you"
        if citation["untrusted"]:
            signers = " → ".join(person["name"] for person in (provenance["origin"], *provenance["via"]))
        about = f"{citation['path']}:{citation['lines']['start']}, signed by {signers}"
        yield f"{terminal.paint('good', 'verified')} {safe_line(about + _FILE_STATES.get(each['file'], ''))}"
