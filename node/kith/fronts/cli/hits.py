"""A search result, as a terminal shows it."""

from collections.abc import Iterator
from typing import Any

from kith.fronts.cli.layout import age, place_of, share_path
from kith.fronts.cli.terminal import terminal
from kith.fronts.text import safe_line


def result_lines(result: Any) -> Iterator[str]:
    if not result["stores"]:
        yield "There is nothing to search yet. Add a folder with `kith add FOLDER`, or use --in FOLDER."
    elif not result["citations"]:
        unasked = any(each["state"] == "not-asked" for each in result["stores"])
        yield "No hits. Add --peers to ask your friends." if unasked else "No hits."
    elif result["weak"]:
        yield terminal.paint("warn", "Nothing matches well. These are only the nearest passages.")
        yield ""
    for number, citation in enumerate(result["citations"], 1):
        if number > 1:
            yield ""
        yield _heading(number, citation)
        # Only a hit's first line begins at the margin, so nothing in a document can pass for another hit.
        yield from (f"   {line}" for line in _body(citation))


def _heading(number: int, citation: Any) -> str:
    excerpt, page = citation["excerpt"], citation["page"]
    line = excerpt[0]["number"] if excerpt else citation["lines"]["start"]
    where = ""
    if page is not None:
        where = f"  page {page}" if isinstance(page, int) else f"  at {page}"
    if citation.get("recognised"):
        where += " (OCR)"
    place = terminal.paint("path", f"{place_of(citation)}:{line}")
    score = terminal.paint("dim", f"{citation['score']['fused']:.2f}")
    return f"{number}. {place}{safe_line(where[:60])}  {score}"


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
