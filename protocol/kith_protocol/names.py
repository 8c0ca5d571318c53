"""The names by which a document is asked for, and how well a query fits them. All come from its signed record."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from kith_protocol.manifest import DocumentRecord
from kith_protocol.queries import Guesses, Query
from kith_protocol.terms import (
    STOP_WORDS,
    Analyser,
    Phrase,
    parts_of,
    stated,
    stem_of,
    tokens_of,
    without_particles,
    words,
)

MOST_NAMES = 16
MOST_PIECES = 40
FULL_FIT = 100

_FOLDER_PAGES = frozenset(["index", "_index", "readme", "__init__"])  # they stand for their folder
_NUMBERING = re.compile(r"^(?:[^\W\d]+\s)?(?:[0-9]+|[IVX]+|[A-Z])(?:\.[0-9]+)*[.:]\s")  # as in `Chapter 10. `
_SITE = re.compile(r" [-|–—·:] ")
# In tenths. People leave out the numbers and stop words of a name, as in `0132-the-plan`.
_WEIGHT, _SLIGHT_WEIGHT = 10, 1


class Piece(NamedTuple):
    """A word of a name, or a part of one."""

    spelling: str
    word: str  # that it is, or is a part of
    stems: frozenset[str]  # that meet it

    @property
    def weight(self) -> int:
        return _SLIGHT_WEIGHT if self.spelling.isdigit() or self.spelling in STOP_WORDS else _WEIGHT


class Wanted(NamedTuple):
    """What may meet one word of the query."""

    forms: tuple[Phrase, ...]  # stemmed
    starts: tuple[str, ...]
    spellings: tuple[str, ...]  # its forms before stemming, each run together
    optional: bool  # a stop word beside other words


def names_of(record: DocumentRecord) -> list[str]:
    """Its file's name, its title with and without its section's number and its site's name, and its aliases."""
    folder, stem = record.path.rpartition("/")[0], stem_of(record.path)
    names = [stem, record.title, _NUMBERING.sub("", _SITE.split(record.title)[0]), *stated(record, "aliases")]
    if stem.lower() in _FOLDER_PAGES:
        names.append(folder.rpartition("/")[2])
    return list(dict.fromkeys(filter(None, names)))[:MOST_NAMES]


def place_of(record: DocumentRecord) -> str:
    """Its folders and its ending. A query may hold their words beside a name's."""
    folder, _, name = record.path.rpartition("/")
    return f"{folder} {name.removeprefix(stem_of(record.path))}"


@functools.lru_cache(maxsize=4096)
def pieces_of(analyser: Analyser, name: str) -> tuple[Piece, ...]:
    pieces = [
        Piece(spelling, word, frozenset(analyser.stems([spelling, word, *without_particles(word, 2)])))
        for token in tokens_of(name.encode())
        for word in words(token)
        for spelling in parts_of(token) or [word]
    ]
    return tuple(pieces[:MOST_PIECES])


def run_together(pieces: Iterable[Piece]) -> str:
    return "".join(piece.spelling for piece in pieces)


def wanted_by(analyser: Analyser, query: Query, guesses: Guesses) -> list[Wanted]:
    wanted = []
    telling = any(slot.term is not None for slot in query.row)
    for slot in query.row:
        forms, starts = slot.forms, query.terms[slot.term].starts if slot.term is not None else ()
        if slot.term is not None and query.terms[slot.term].loose:
            forms += tuple(tuple(guess.split()) for guess in guesses[slot.term])
        stems = tuple(map(analyser.stems, forms))
        wanted.append(Wanted(stems, starts, tuple(map("".join, forms)), telling and slot.term is None))
    return wanted


def with_last_unfinished(wanted: list[Wanted], query: Query) -> list[Wanted]:
    return [*wanted[:-1], Wanted((), (query.unfinished,), (), optional=False)]


def name_fit(analyser: Analyser, wanted: list[Wanted], record: DocumentRecord) -> int:
    """From 0 to `FULL_FIT`: how much of one of the document's names the query is."""
    if _spells(wanted, run_together(pieces_of(analyser, record.path.rpartition("/")[2]))):
        return FULL_FIT  # the file's name with its ending
    place = pieces_of(analyser, place_of(record))
    return max((_fit(wanted, pieces_of(analyser, name), place) for name in names_of(record)), default=0)


def _fit(wanted: list[Wanted], name: tuple[Piece, ...], place: tuple[Piece, ...]) -> int:
    if not name:
        return 0
    if _spells(wanted, run_together(name)):
        return FULL_FIT
    covered: set[int] = set()
    spelt, strays = True, 0
    for word in wanted:
        if met := _met(word, name):
            covered |= met
            spelt &= bool(word.starts) or any({name[at].spelling, name[at].word} & {*word.spellings} for at in met)
        elif word.optional:
            strays += 1
        elif not _met(word, place):
            return 0
    share = FULL_FIT * sum(name[at].weight for at in covered) // sum(piece.weight for piece in name)
    # A twentieth is lost for not being the name letter for letter, one more for another inflection, and so on.
    return max(share * (19 - (not spelt) - 2 * strays) // 20, 0)


def _spells(wanted: list[Wanted], rest: str) -> bool:
    """Whether the query's words, run together, are the name's: `createtable` is `CREATE TABLE`."""
    for word in wanted:
        spelling = max((each for each in word.spellings if rest.startswith(each)), key=len, default=None)
        if spelling is None:
            return False
        rest = rest[len(spelling) :]
    return not rest and bool(wanted)


def _met(word: Wanted, pieces: tuple[Piece, ...]) -> set[int]:
    """The places of the pieces that a word meets. A beginning meets only the last word that it begins."""
    met: set[int] = set()
    for form in word.forms:
        places = [[at for at, piece in enumerate(pieces) if stem in piece.stems] for stem in form]
        if all(places):
            met.update(*places)
    if word.starts:
        begun = [piece for piece in pieces if piece.word.startswith(word.starts)]
        if begun:
            met.update(at for at, piece in enumerate(pieces) if piece.word == begun[-1].word)
        else:
            met.update([at for at, piece in enumerate(pieces) if piece.spelling.startswith(word.starts)][-1:])
    return met
