"""`search` and `verify`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import kith
from kith.fronts.cli.client import call_daemon
from kith.fronts.cli.grammar import pairs
from kith.fronts.cli.layout import age, place_of
from kith.fronts.cli.terminal import Terminal, plain, read_input
from kith.home.location import find_home

_SAME = ("limit", "mode", "rerank", "explain", "min_score", "path", "type", "after", "before", "max_hops", "timeout")


def search(options: Namespace, terminal: Terminal) -> None:
    given = {name: getattr(options, name) for name in _SAME} | {
        "query": " ".join(options.query),
        "stores": options.store,
        "tags": options.tag,
        "meta": pairs(options.meta),
        "peers": options.peers or None,
        "from_peers": getattr(options, "from"),
        "proofs": terminal.as_json,
        "excerpts": not terminal.as_json,
    }
    request: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if folder := getattr(options, "in"):
        with kith.Node() as node:
            store, report = node.index_folder(folder, embed=options.mode != "keyword", progress=terminal.progress)
        request["stores"] = [store, *request.get("stores", ())]
        for notice in report.notices:
            terminal.say(notice)
        if left_out := sum(skip.reason != "unsupported" for skip in report.skipped):
            terminal.say(f"{left_out} of its files could not be read. See `kith status --skipped`.")
    if (result := call_daemon(find_home(), "/v1/search", request)) is None:
        with kith.Node() as node:
            result = plain(node.search(**request))
    terminal.show(result, _results)


def _results(result: Any, terminal: Terminal) -> Iterator[str]:
    unasked = [each["store"] for each in result["stores"] if each["state"] == "not-asked"]
    if not result["stores"]:
        yield "There is nothing to search yet. Add a folder with `kith add FOLDER`, or use --in FOLDER."
    elif not result["citations"]:
        yield "No hits." + " Add --peers to ask your friends." * bool(unasked)
    elif result["weak"]:
        yield terminal.paint("warn", "Nothing matches well. These are only the nearest passages.")
        yield ""
    for number, citation in enumerate(result["citations"], 1):
        yield from [""] * (number > 1)
        yield from _citation(number, citation, terminal)


def _citation(number: int, citation: Any, terminal: Terminal) -> Iterator[str]:
    """Only a hit's first line begins at the margin, so nothing in a document can pass for another hit."""
    paint, excerpt = terminal.paint, citation["excerpt"]
    line = excerpt[0]["number"] if excerpt else citation["lines"]["start"]
    page = citation["page"]
    where = "" if page is None else f"  page {page}" if isinstance(page, int) else f"  at {page}"
    score = f"{citation['score']['fused']:.2f}"
    yield f"{number}. {paint('path', f'{place_of(citation)}:{line}')}{paint('', where[:60])}  {paint('dim', score)}"
    yield f"   {paint('bold', ' › '.join(dict.fromkeys([citation['title'], *citation['heading_path']]))[:200])}"
    if citation["untrusted"]:
        yield f"   {paint('good', share_path(citation['provenance']))}"
    for each in excerpt:
        text = "".join(paint("match" * (at % 2), part) for at, part in enumerate(each["parts"]))
        yield f"   {paint('dim', format(each['number'], '>4') + ' │')} {text}"
    for copy in citation["also_in"]:
        came = f" ({share_path(copy['provenance'])})" * (copy["provenance"]["served"] != "local")
        yield "   " + paint("dim", f"also in {copy['store']}:{copy['path']}{came}")
    if why := citation.get("explanation"):
        yield from ("   " + paint("dim", text) for text in _explanation(why, citation["score"]))


def share_path(provenance: Any) -> str:
    chain = " → ".join([provenance["origin"]["name"], *(person["name"] for person in provenance["via"]), "you"])
    return f"{chain}, verified" + (f", mirror synced {age(provenance['synced_at'])}" if provenance["synced_at"] else "")


def _explanation(why: Any, score: Any) -> Iterator[str]:
    terms = ", ".join(f"{term} ×{count}" for term, count in why["terms"].items())
    yield f"keyword {why['keyword_share']:.2f} of the best (BM25 {score['keyword'] or 0:.1f}): {terms}"
    if why["meaning"] is not None:
        yield f"meaning {why['meaning']:.2f} (cosine {score['semantic']:.2f}), at weight {why['weight']:.2f}"
        yield f"likeness to the best hits {why['feedback']:+.2f}"
    extras = [f"exact spelling +{why['literal']:.2f}"] * bool(why["literal"]) + [f"trust ×{why['trust']:g}"]
    extras += [f"further passage of its document ×{why['repeat']:.2f}"] * (why["repeat"] < 1)
    yield ", ".join(extras) + (f", reranker +{why['rerank']:.2f}" if why["rerank"] is not None else "")


def verify(options: Namespace, terminal: Terminal) -> None:
    with kith.Node() as node:
        terminal.show(node.verify(read_input(options.file)), _verified)


def _verified(result: Any, terminal: Terminal) -> Iterator[str]:
    for each in result["citations"]:
        citation, provenance = each["citation"], each["citation"]["provenance"]
        signers = " → ".join(person["name"] for person in (provenance["origin"], *provenance["via"]))
        file = {
            "unchanged": "; the file is unchanged",
            "changed": "; the file has changed since",
            "missing": "; the file is gone",
        }
        about = (
            f"{citation['path']}:{citation['lines']['start']}, signed by {signers if citation['untrusted'] else 'you'}"
        )
        yield f"{terminal.paint('good', 'verified')} {terminal.paint('', about + file.get(each['file'], ''))}"
