"""What there is to filter by, and why filters matched nothing."""

import difflib
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct, structs

from kith.api.finding.choosing import Chosen
from kith.api.parts import Parts
from kith.errors import KithError
from kith.store.content.facets import DiskFilters
from kith.store.content.survey import survey
from kith.support.times import iso
from kith_protocol.messages import MOST_TESTS, Clause, Condition, Filters, Surveyed, Tally
from kith_protocol.terms import fold
from kith_protocol.vocabulary import DUBLIN_CORE_NAMES, TYPE_FAMILIES, types_meant

_SUGGESTIONS = 3
_EXAMPLES = 6


class Count(Struct, frozen=True):
    name: str
    documents: int


class Facets(Struct, frozen=True):
    """Each list has the commonest first."""

    documents: int
    tags: list[Count]
    types: list[Count]
    folders: list[Count]  # down to the third level
    authors: list[Count]
    oldest: str | None  # the dates that `after` and `before` go by
    newest: str | None
    untrusted: bool  # friends wrote some of these names, and no proof covers their counts
    notices: list[str]


class _Test(Struct, frozen=True):
    """One of a search's filters, alone."""

    kind: str  # as it is typed, or `place` for a path on disk; empty if `value` spells the whole filter
    value: str
    filters: Filters


def facets_of(parts: Parts, chosen: Chosen) -> Facets:
    surveys, notices = _survey(parts, chosen, (), tallies=True)
    dates = [moment for each in surveys for moment in (each.oldest, each.newest) if moment is not None]
    return Facets(
        sum(each.documents for each in surveys),
        _merged(each.tags for each in surveys),
        _merged(each.types for each in surveys),
        _merged(each.folders for each in surveys),
        _merged(each.authors for each in surveys),
        iso(min(dates)) if dates else None,
        iso(max(dates)) if dates else None,
        bool(chosen.live) or any(lineage.served != "local" for _, lineage in chosen.on_disk),
        notices,
    )


def why_nothing(parts: Parts, chosen: Chosen, filters: Filters) -> list[str]:
    """For a search with filters and no hits: which filter is to blame, and what would match."""
    tests = list(_tests(filters))[: MOST_TESTS - 1]
    surveys, _ = _survey(parts, chosen, (filters, *(test.filters for test in tests)), tallies=False)
    if not tests or not any(each.documents for each in surveys):
        return []
    together, *alone = (sum(counts) for counts in zip(*(each.passing for each in surveys), strict=True))
    if together:
        return [f"The filters let {_documents(together)} through, but the words match none. Try the filters alone."]
    if all(alone):
        counts = [f"{_spelled(test)} has {count:,}" for test, count in zip(tests, alone, strict=True)]
        return [f"No document passes all the filters together. Alone, {', '.join(counts)}."]
    known = facets_of(parts, chosen)
    return [_blame(test, known) for test, count in zip(tests, alone, strict=True) if not count]


def _survey(
    parts: Parts, chosen: Chosen, tests: tuple[Filters, ...], tallies: bool
) -> tuple[list[Surveyed], list[str]]:
    surveys: list[Surveyed] = []
    notices: list[str] = []
    if chosen.live:
        from kith.peers.client.listing import survey_peers

        surveys, notices = survey_peers(parts.network, chosen.live, tests, tallies)
    for store, _ in chosen.on_disk:
        try:
            with store.read() as snapshot:
                surveys.append(survey(snapshot, tests, tallies=tallies))
        except KithError as error:
            notices.append(str(error))
    return surveys, notices


def _merged(tallies: Iterable[Sequence[Tally]]) -> list[Count]:
    """Spellings that one filter matches are counted together."""
    names: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for tally in (each for some in tallies for each in some):
        counts[names.setdefault(fold(tally.name), tally.name)] += tally.documents
    return [Count(*each) for each in sorted(counts.items(), key=lambda each: (-each[1], each[0]))]


def _tests(filters: Filters) -> Iterator[_Test]:
    none = DiskFilters(places=filters.places) if isinstance(filters, DiskFilters) else Filters()
    clauses = [Clause((Condition("tag", tag),)) for tag in filters.tags]
    if filters.types:
        clauses.append(Clause(tuple(Condition("type", name) for name in filters.types)))
    if filters.path:
        clauses.append(Clause((Condition("path", filters.path),)))
    for clause in (*clauses, *filters.clauses):
        first, alone = clause.any_of[0], structs.replace(none, clauses=(clause,))
        if len(clause.any_of) > 1 or clause.negated:
            spelled = " OR ".join(f"{each.kind}:{each.value}" for each in clause.any_of)
            if first.kind != "id":
                yield _Test("", f"-{spelled.removeprefix('words:')}" if clause.negated else spelled, alone)
        else:
            is_place = isinstance(none, DiskFilters) and first.value in none.places
            yield _Test("place" if is_place else first.kind, first.value, alone)
    for key, value in filters.meta:
        alone = structs.replace(none, meta=((key, value),))
        is_author = DUBLIN_CORE_NAMES.get(key.lower(), key) == "creator"
        yield _Test("author", value, alone) if is_author else _Test("", f"{key}={value}", alone)
    if filters.after is not None:
        alone = structs.replace(none, after=filters.after, after_clock=filters.after_clock)
        yield _Test("after", _day(filters.after_clock or filters.after), alone)
    if filters.before is not None:
        alone = structs.replace(none, before=filters.before, before_clock=filters.before_clock)
        yield _Test("before", _day(filters.before_clock or filters.before), alone)


def _blame(test: _Test, known: Facets) -> str:
    value = test.value
    match test.kind:
        case "tag":
            return f"No document has the tag {value}. {_advice(value.removeprefix('#'), known.tags, 'tags')}"
        case "type":
            present = {each.name for each in known.types}
            families = [Count(name, 0) for name in TYPE_FAMILIES if types_meant(name) & present]
            return f"No document is of the type {value}. {_advice(value, known.types, 'types', families)}"
        case "author":
            return f"No document is by {value}. {_advice(value, known.authors, 'authors')}"
        case "path":
            return f"No document is at {value}. {_advice(value, known.folders, 'folders')}"
        case "place":
            return f"No document comes from {value} on this disk. See `kith source list`, or add it with `kith add`."
        case "after":
            return f"No document is dated {value} or later. The newest is of {(known.newest or '')[:10]}."
        case "before":
            return f"No document is dated before {value}. The oldest is of {(known.oldest or '')[:10]}."
    return f"No document matches {value}."


def _advice(value: str, known: list[Count], plural: str, also: Sequence[Count] = ()) -> str:
    if near := _nearest(value, [each.name for each in (*known, *also)]):
        return f"Did you mean {' or '.join(near)}?"
    if not known:
        return f"There are no {plural}."
    names = ", ".join(each.name for each in known[:_EXAMPLES])
    return f"The {plural} are {names}." if len(known) <= _EXAMPLES else f"The commonest {plural} are {names}."


def _nearest(value: str, names: list[str]) -> list[str]:
    """Those that are like it as a whole, or in one of their parts, as `project/x` is like `projcet`."""
    matcher = difflib.SequenceMatcher(b=fold(posixpath.basename(value.rstrip("/"))))

    def likeness(name: str) -> float:
        folded = fold(name)
        pieces = [posixpath.basename(folded)] if folded.startswith("/") else [folded, *folded.replace("/", " ").split()]
        return max(_likeness(matcher, piece) for piece in pieces)

    scored = sorted(((likeness(name), name) for name in dict.fromkeys(names)), key=lambda each: -each[0])
    return [name for score, name in scored[:_SUGGESTIONS] if score >= max(0.66, scored[0][0] - 0.1)]


def _likeness(matcher: "difflib.SequenceMatcher[str]", piece: str) -> float:
    matcher.set_seq1(piece)
    return matcher.ratio() if matcher.real_quick_ratio() >= 0.5 else 0


def _spelled(test: _Test) -> str:
    return f"{'path' if test.kind == 'place' else test.kind}:{test.value}" if test.kind else test.value


def _day(moment: int) -> str:
    return iso(moment)[:10]


def _documents(count: int) -> str:
    return "1 document" if count == 1 else f"{count:,} documents"
