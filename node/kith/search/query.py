"""Reads a query. Any text is a valid one: only "quotes" and a leading -minus mean anything."""

import functools
import re
from typing import Literal

from msgspec import Struct

from kith.errors import BadInputError
from kith.store.content.facets import NO_FILTERS
from kith_protocol.messages import Filters
from kith_protocol.terms import SHOUTED, STOP_WORDS, fold, ideographs, words

Mode = Literal["hybrid", "keyword", "semantic"]
Phrase = tuple[str, ...]  # folded words, which each store stems in its own language

MOST_CHARACTERS = 10_000
MOST_TERMS = 128
MOST_PHRASES = 16
MOST_HITS = 1000
_WORDS_BESIDE_A_PHRASE = 5
_LITERAL_QUERY_WORDS = 8  # in a longer question, the spelling of one word says little

_PART = re.compile(r"""(?P<minus>(?<!\S)-(?=[^\W\d_]|["“„«]))?(?:["“„«](?P<quoted>[^"“”»]+)["“”»]|(?P<bare>\S+))""")
_PLAIN = re.compile(r"[^\W_]*(?:['’][^\W_]+)*")
_CONTRACTION = re.compile(r"(?<=[^\W\d_])(?:n['’]t|['’](?:d|ll|m|re|ve))\b")
_COURTESIES = frozenset(["please", "interested", "looking", "want", "tell"])  # in a long question, they are no topic
_SURROGATE = re.compile("[\ud800-\udfff]")


class Query(Struct, frozen=True):
    text: str
    meaning: str  # what is embedded: the text without its exclusions
    terms: tuple[Phrase, ...]  # what BM25 scores
    required: tuple[Phrase, ...]
    excluded: tuple[Phrase, ...]
    literals: tuple[str, ...]  # `c++`, `2026.4.10`, `NOT`: a passage that spells one the same way comes first
    size: int  # how many words carry meaning


class Question(Struct, frozen=True):
    """What every store is asked, local or remote."""

    query: Query
    mode: Mode = "hybrid"
    filters: Filters = NO_FILTERS
    limit: int = 10


def parse_query(text: str) -> Query:
    if len(text) > MOST_CHARACTERS:
        raise BadInputError(f"The query is longer than {MOST_CHARACTERS:,} characters. Shorten it.")
    text = _SURROGATE.sub("\ufffd", text).replace("\0", " ")
    parts = [
        (part["quoted"] or part["bare"], bool(part["quoted"]), bool(part["minus"])) for part in _PART.finditer(text)
    ]
    if not parts:
        raise BadInputError("The query is empty. Say what to search for.")
    if all(minus for _, _, minus in parts):  # with nothing to exclude from, `-Wall` is what is looked for
        parts = [(part if quoted else f"-{part}", quoted, False) for part, quoted, _ in parts]
    wanted = [part for part, _, minus in parts if not minus]
    required = [_phrase(part) for part, quoted, minus in parts if quoted and not minus]
    excluded = [_phrase(part) for part, _, minus in parts if minus]
    if len(required) + len(excluded) > MOST_PHRASES:
        raise BadInputError(f"The query has more than {MOST_PHRASES} phrases and exclusions. Use fewer.")
    meaning = " ".join(wanted)
    terms, literals, size = _terms(meaning)
    if required and _is_prose([part for part, quoted, minus in parts if not quoted and not minus]):
        terms, required = terms + [phrase for phrase in required if len(phrase) > 1], []
    return Query(
        text,
        meaning,
        tuple(terms[:MOST_TERMS]),
        tuple(filter(None, required)),
        tuple(filter(None, excluded)),
        tuple(dict.fromkeys(literals)),
        size,
    )


def holds_phrases(query: Query, text: bytes) -> bool:
    """Whether a text has each quoted phrase word for word. The keyword index knows only stems."""
    spaced = f" {' '.join(words(text))} "
    lone = ideographs(text.decode())
    return all(
        f" {' '.join(phrase)} " in spaced or (len(phrase) == 1 and phrase[0] in lone) for phrase in query.required
    )


def count_literals(query: Query, text: str) -> int:
    folded = fold(text)
    return sum(
        bool(_spelled(literal).search(text if literal.encode() in SHOUTED else folded)) for literal in query.literals
    )


@functools.lru_cache(maxsize=256)
def _spelled(literal: str) -> re.Pattern[str]:
    before = r"(?<![a-zA-Z0-9_])" if literal[0].isalnum() else ""
    after = r"(?![a-zA-Z0-9_]|\.[0-9])" if literal[-1].isalnum() else ""
    return re.compile(before + re.escape(literal) + after)


def _is_prose(unquoted: list[str]) -> bool:
    """In a sentence, quotes are punctuation: a passage that has the phrase is preferred, but it need not."""
    count = sum(word not in STOP_WORDS for part in unquoted for word in _phrase(part))
    return count > _WORDS_BESIDE_A_PHRASE or (count > 1 and unquoted[-1].endswith(("?", "？")))


def _phrase(text: str) -> Phrase:
    return tuple(words(text.encode()))


def _terms(meaning: str) -> tuple[list[Phrase], list[str], int]:
    terms: list[Phrase] = []
    compounds: list[Phrase] = []
    literals: list[str] = []
    tokens = [token.lstrip("\"'`([{“‘¿¡").rstrip("\"'`)]}”’.,;:!?") for token in meaning.split()]
    caps_lock = len(tokens) > 3 and meaning.isupper()
    size = 0
    for token in tokens:
        phrase = _phrase(_CONTRACTION.sub("", token) if len(tokens) > 2 else token)
        meaningful = [
            (word,) for word in phrase if word not in STOP_WORDS and (len(tokens) < 6 or word not in _COURTESIES)
        ]
        if token.encode() in SHOUTED and not caps_lock:
            meaningful = [(SHOUTED[token.encode()],)]
            literals.append(token)
        elif phrase and not _PLAIN.fullmatch(fold(token)) and (token.isascii() or len(phrase) < 5):
            literals.append(fold(token))
            compounds += [phrase] if len(phrase) > 1 else []
        terms += meaningful
        size += bool(meaningful)
    terms += [(ideograph,) for ideograph in ideographs(meaning)]
    if not size or (size == 1 and literals and meaning.encode() in SHOUTED):  # "to be or not to be"
        every = _phrase(meaning)
        terms += [(word,) for word in every]
        compounds += [every] if len(every) > 1 and every not in compounds else []
    if size > _LITERAL_QUERY_WORDS:
        return terms, [], size
    return terms + compounds, literals, max(size, 1)
