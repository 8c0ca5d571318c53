"""A search result, as a terminal shows it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kith.fronts.cli.layout import age, file_of, place_of, share_path
from kith.fronts.cli.terminal import terminal
from kith.fronts.text import safe_line
from kith.home.system.opening import is_harmless


def result_lines(result: Any, offset: int, by_date: bool) -> Iterator[str]:
    """`by_date` shows each hit's date in place of its score."""
    citations = result["citations"]
    yield from _preface(result, offset)
    parted = by_date or result["weak"]
    for number, citation in enumerate(citations, offset + 1):
        if number > offset + 1:
            yield ""
        if citation.get("set_apart") and not parted:
            parted = True
            yield terminal.paint("dim", "── These match far less well ──")
            yield ""
        yield _heading(number, citation, by_date or _is_listed(citation))
        # Only a hit's first line begins at the margin, so nothing in a document can pass for another hit.
        yield from (f"   {line}" for line in _body(citation))
    if citations and terminal.colour and not result["weak"]:
        further = f" --offset {offset + len(citations)} shows more." if result["more"] else ""
        yield ""
        yield terminal.paint("dim", f"`kith open {offset + 1}` opens a hit.{further}")


def _preface(result: Any, offset: int) -> Iterator[str]:
    if corrected := result.get("corrected"):
        changes = ", ".join(f"{used} for {typed}" for typed, used in corrected.items())
        yield terminal.paint("warn", f"Took {changes}. Put a word in quotes to keep it as typed.")
        yield ""
    if not result["stores"]:
        yield "There is nothing to search yet. Add a folder with `kith add FOLDER`, or use --in FOLDER."
    elif not result["citations"] and offset:
        yield "No more hits."
    elif not result["citations"]:
        unasked = any(each["state"] == "not-asked" and not each.get("detail") for each in result["stores"])
        yield "No hits. Add --peers to ask your friends." if unasked else "No hits."
    elif result["weak"]:
        yield terminal.paint("warn", "Nothing matches well. These are only the nearest passages.")
        yield ""


def best_line(citation: Any) -> int:
    """The first line of a hit's excerpt that has one of the query's words; or else where the hit begins."""
    excerpt = citation.get("excerpt") or ()
    matched = [line for line in excerpt if len(line["parts"]) > 1] or excerpt
    return int(matched[0]["number"] if matched else citation["lines"]["start"])


def _is_listed(citation: Any) -> bool:
    """With no query, nothing was scored."""
    return citation["score"] == {"fused": 0, "keyword": None, "semantic": None}


def _heading(number: int, citation: Any, by_date: bool) -> str:
    page, where = citation["page"], ""
    if page is not None:
        where = f"  page {page}" if isinstance(page, int) else f"  at {page}"
    if citation.get("recognised"):
        where += " (OCR)"
    place = terminal.paint("path", f"{place_of(citation)}:{best_line(citation)}")
    if terminal.colour:
        place = terminal.link(place, _link_target(citation))
    figure = _local_day(citation["date"]) if by_date else f"{citation['score']['fused']:.2f}"
    return f"{number}. {place}{safe_line(where[:60])}  {terminal.paint('dim', figure)}"


def _local_day(date: str) -> str:
    from datetime import datetime

    try:
        moment = datetime.fromisoformat(date)
        return str((moment.astimezone() if moment.tzinfo else moment).date())
    except (ValueError, OverflowError, OSError):  # at the calendar's edge
        return date[:10]


def _link_target(citation: Any) -> str | None:
    """A click goes to the system's opener, so what might be run gets no link; nor does what a friend chose."""
    if not citation["untrusted"] and citation["uri"].lower().startswith(("http://", "https://")):
        return str(citation["uri"])
    if not (file := file_of(citation)) or not is_harmless(file):
        return None
    uri = Path(file).as_uri()
    if "SSH_CONNECTION" in os.environ:  # or the terminal would open its own machine's file of that name
        import socket

        uri = uri.replace("file://", f"file://{socket.gethostname()}", 1)
    return f"{uri}#page={citation['page']}" if citation["type"] == "pdf" and citation["page"] else uri


def _body(citation: Any) -> Iterator[str]:
    paint = terminal.paint
    yield paint("bold", " › ".join(dict.fromkeys([citation["title"], *citation["heading_path"]]))[:200])
    if citation["untrusted"]:
        yield paint("good", _provenance(citation["provenance"]))
    for each in citation["excerpt"]:
        text = "".join(paint("match" if at % 2 else "", part) for at, part in enumerate(each["parts"]))
        yield f"{paint('dim', format(each['number'], '>4') + ' │')} {text}"
    for copy in citation["also_in"]:
        came = "" if copy["provenance"]["served"] == "local" else f" ({_provenance(copy['provenance'])})"
        yield paint("dim", f"also in {copy['store']}:{copy['path']}{came}")
    if why := citation.get("explanation"):
        yield from (paint("dim", text) for text in _explanation(why, citation["score"]))


def _provenance(provenance: Any) -> str:
    said = f"{share_path(provenance['origin'], provenance['via'])}, verified"
    if provenance["keeper"]:
        said += f", served by {provenance['keeper']['name']} as of {age(provenance['synced_at'])}"
    elif provenance["synced_at"]:
        said += f", mirror synced {age(provenance['synced_at'])}"
    return said


def _explanation(why: Any, score: Any) -> Iterator[str]:
    terms = ", ".join(f"{term} ×{count}" for term, count in why["terms"].items())
    yield f"keyword {why['keyword_share']:.2f} of the best (BM25 {score['keyword'] or 0:.1f}): {terms}"
    if why["meaning"] is not None:
        yield f"meaning {why['meaning']:.2f} (cosine {score['semantic']:.2f}), at weight {why['weight']:.2f}"
        yield f"likeness to the best hits {why['feedback']:+.2f}"
    extras = []
    if why["literal"]:
        extras.append(f"exact spelling +{why['literal']:.2f}")
    extras.append(f"trust ×{why['trust']:g}")
    if why["repeat"] < 1:
        extras.append(f"further passage of its document ×{why['repeat']:.2f}")
    if why["rerank"] is not None:
        extras.append(f"reranker +{why['rerank']:.2f}")
    yield ", ".join(extras)
