"""Reads a query. Any text is a valid one: only "quotes", a leading -minus, a trailing star* and OR mean anything.

An origin reads the text that it is sent, and the asker checks the answer by its own reading, so both use this.
"""

import functools
import re
from collections.abc import Sequence

from msgspec import Struct

from kith_protocol.terms import (
    SHOUTED,
    STOP_WORDS,
    Phrase,
    emoji,
    fold,
    grouped_numbers,
    ideographs,
    is_spelt,
    parts_of,
    plain_apostrophes,
    tokens_of,
    without_particles,
    words,
)

MOST_TERMS = 128
MOST_GUESSES = 200  # for one term
FEWEST_LETTERS_FOR_TWO_SLIPS = 9
_FEWEST_LETTERS_GUESSED = 3
_MOST_WORDS_GUESSED = 6
_MOST_WORDS_BEFORE_A_KNOWN_START = 5
_FEWEST_DIGITS_GUESSED = 4
_WORDS_BESIDE_A_PHRASE = 5
_LITERAL_QUERY_WORDS = 8  # in a longer question, the spelling of one word says little

_PART = re.compile(r"""(?P<minus>(?<!\S)-(?=[^\W\d_]|["“„«]))?(?:["“„«](?P<quoted>[^"“”»]+)["“”»]|(?P<bare>\S+))""")
_PLAIN = re.compile(r"[^\W_]*(?:'[^\W_]+)*")
_STARRED = re.compile(r"[^*]*[^\W_]\*")
_CONTRACTION = re.compile(r"(?<=[^\W\d_])(?:n't|'(?:d|ll|m|re|ve))\b")
_COURTESIES = frozenset(["please", "interested", "looking", "want", "tell"])  # in a long question, they are no topic
_SURROGATE = re.compile("[\ud800-\udfff]")


class Term(Struct, frozen=True):
    """One thing that BM25 scores. Its words are folded, and each store stems them in its own language."""

    text: str
    forms: tuple[Phrase, ...]  # a chunk holds the term if it holds any of these
    starts: tuple[str, ...] = ()  # or any word that begins with one of these
    loose: bool = False  # a store that lacks it may guess what was meant
    core: bool = True  # it is one of the query's words, and not a second look at some of them


class Slot(Struct, frozen=True):
    """A place in the query's row of words. Stop words have one too."""

    forms: tuple[Phrase, ...]
    term: int | None  # its place among the terms


class Query(Struct, frozen=True):
    text: str
    meaning: str  # what is embedded: the text without its exclusions
    terms: tuple[Term, ...]
    row: tuple[Slot, ...]
    required: tuple[tuple[Phrase, ...], ...]  # one phrase of each group
    excluded: tuple[Phrase, ...]
    literals: tuple[str, ...]  # `c++`, `2026.4.10`, `NOT`: a passage that spells one the same way comes first
    size: int  # how many words carry meaning
    unfinished: str  # the last word, if more of it may be coming
    completion: int | None  # the place of the term that stands for that word's completions

    @property
    def core(self) -> list[int]:
        """The places of the terms that are its distinct words."""
        return sorted({term.text: at for at, term in enumerate(self.terms) if term.core}.values())

    @property
    def last(self) -> int | None:
        """The place of the last word's term."""
        return self.row[-1].term if self.row else None


# For each of a query's terms, the words that one store took in its place. Two words have a space between them.
Guesses = tuple[tuple[str, ...], ...]


class _Part(Struct, frozen=True):
    text: str
    quoted: bool
    minus: bool

    @property
    def starred(self) -> bool:
        return not self.quoted and bool(_STARRED.fullmatch(self.text))


def read_query(text: str) -> Query:
    text = _SURROGATE.sub("\ufffd", text).replace("\0", " ")
    parts = [
        _Part(found["quoted"] or found["bare"], bool(found["quoted"]), bool(found["minus"]))
        for found in _PART.finditer(plain_apostrophes(text))
    ]
    if all(part.minus for part in parts):  # with nothing to exclude from, `-Wall` is what is looked for
        parts = [_Part(part.text if part.quoted else f"-{part.text}", part.quoted, False) for part in parts]
    wanted = [part for part in parts if not part.minus]
    reader = _Reader(" ".join(part.text for part in wanted))
    choices = [[part] for part in wanted] if reader.caps_lock else _choices(wanted)
    for choice in choices:
        reader.add(choice)
    quoted = [choice for choice in choices if any(part.quoted for part in choice)]
    required = [group for choice in quoted for group in _requirements(choice)]
    reader.finish()
    if required and _is_prose([part.text for part in wanted if not part.quoted]):
        reader.terms += [_beside(phrase) for group in required for phrase in group if len(phrase) > 1]
        required = []
    open_ended = bool(parts) and text[-1].isalnum() and not parts[-1].minus and len(choices[-1]) == 1
    unfinished = reader.last_word() if open_ended else ""
    terms, completion = reader.terms[: MOST_TERMS - 1], None
    if may_be_guessed(unfinished) and unfinished not in STOP_WORDS and len(terms) == len(reader.terms):
        completion = len(terms)
        terms.append(Term(f"{unfinished}*", (), (unfinished,), core=False))
    return Query(
        text,
        " ".join(" or ".join(_unstarred(part) for part in choice) for choice in choices),
        tuple(terms),
        tuple(reader.row) if len(reader.terms) < MOST_TERMS else (),
        tuple(required),
        tuple(phrase for part in parts if part.minus for phrase in _phrases(part.text)),
        tuple(dict.fromkeys(reader.literals)),
        max(reader.size, 1),
        unfinished,
        completion,
    )


def may_be_guessed(word: str) -> bool:
    if is_spelt(word):
        return len(word) >= _FEWEST_LETTERS_GUESSED
    return len(word) >= _FEWEST_DIGITS_GUESSED


def places_to_guess(query: Query, lacking: Sequence[int]) -> list[int]:
    """The terms that a store finds other words for, given the loose ones that it lacks."""
    starred = [at for at, term in enumerate(query.terms) if term.starts and at != query.completion]
    places = starred + list(lacking[-_MOST_WORDS_GUESSED:])
    if query.completion is not None and (query.last in lacking or completes_known_word(query)):
        places.append(query.completion)
    return places


def completes_known_word(query: Query) -> bool:
    """Whether the last word may be unfinished though it is a word as it stands. In a long question it is not."""
    return query.size <= _MOST_WORDS_BEFORE_A_KNOWN_START


def ends_in_long_number(query: Query) -> bool:
    """Such a number finds the longer ones that it begins even if a store has it as it stands. A year does not."""
    return query.unfinished.isdigit() and len(query.unfinished) > _FEWEST_DIGITS_GUESSED


def is_slip_of(typed: str, word: str) -> bool:
    """Whether a letter is wrong, missing, extra or swapped with the next; or two are, in a long word."""
    from rapidfuzz.distance import OSA

    most = 2 if len(typed) >= FEWEST_LETTERS_FOR_TWO_SLIPS else 1
    return OSA.distance(typed, word, score_cutoff=most) <= most


def may_stand_for(term: Term, guess: str) -> bool:
    """Whether a store may take these words in a term's place."""
    if not all(word.isalnum() or (word and is_spelt(word)) for word in guess.split(" ")):
        return False
    if term.starts:
        return guess.startswith(term.starts) and " " not in guess
    if not term.loose:
        return False
    return is_slip_of(term.text, guess) if is_spelt(term.text) else guess.startswith(term.text)


def row_choices(query: Query, guesses: Guesses, *, unfinished: bool) -> list[tuple[Phrase, ...]]:
    """For each place in the query's row, the words that may fill it."""
    choices = []
    for at, slot in enumerate(query.row):
        forms, term = slot.forms, slot.term
        if unfinished and at == len(query.row) - 1:
            if query.completion is None:
                break  # too short to complete, so anything may follow
            forms, term = (), query.completion
        guessed = () if term is None else tuple(tuple(guess.split()) for guess in guesses[term])
        choices.append(guessed if guessed and term is not None and query.terms[term].loose else forms + guessed)
    return choices


def has_verbatim(term: Term, guessed: Sequence[str], folded: bytes) -> bool:
    """Whether a text from `fold_bytes` has a term's word itself and not only another inflection of it."""
    spellings = term.starts or guessed or [form[0] for form in term.forms if len(form) == 1]
    for spelling in map(str.encode, spellings):
        at = -1
        while (at := folded.find(spelling, at + 1)) >= 0:
            after = b"" if term.starts else folded[at + len(spelling) : at + len(spelling) + 1]
            goes_on = after.isalnum() or b"\xc3" <= after < b"\xe2"  # such bytes begin the letters of other alphabets
            if not goes_on and not folded[max(at - 1, 0) : at].isalnum():
                return True
    return False


def holds_phrases(query: Query, text: bytes) -> bool:
    """Whether a text has each quoted phrase word for word. The keyword index knows only stems."""
    spaced, decoded = f" {' '.join(words(text))} ", text.decode()
    lone = {(symbol,) for symbol in (*ideographs(decoded), *emoji(decoded))}
    return all(any(f" {' '.join(phrase)} " in spaced or phrase in lone for phrase in group) for group in query.required)


def count_literals(query: Query, text: str) -> int:
    folded = fold(plain_apostrophes(text))
    return sum(
        bool(_spelled(literal).search(text if literal.encode() in SHOUTED else folded)) for literal in query.literals
    )


class _Reader:
    """Gathers a query's terms, word by word."""

    def __init__(self, text: str) -> None:
        self.terms: list[Term] = []
        self.row: list[Slot] = []
        self.literals: list[str] = []
        self.size = 0
        self._text, self._tokens = text, len(text.split())
        self.caps_lock = self._tokens > 3 and text.isupper()
        self._compounds: list[Phrase] = []
        # `7741 0392` also finds `77410392`: each group of digits may be met by the whole number.
        self._joined = {
            group: joined[0]
            for groups, joined in grouped_numbers(text)
            for group in groups
            if "".join(groups) in joined
        }

    def add(self, choice: Sequence[_Part]) -> None:
        if len(choice) > 1:
            self._add_either(choice)
            return
        (part,) = choice
        for token in part.text.split():
            bare = token.lstrip("\"'`([{“¿¡").rstrip("\"'`)]}”.,;:!?")
            self._add_token(bare.removesuffix("*") if part.starred else bare, part)

    def finish(self) -> None:
        self.terms += [Term(each, ((each,),), core=False) for each in ideographs(self._text)]
        if not self.size or (self.size == 1 and self.literals and self._text.encode() in SHOUTED):  # "to be or not"
            every = _phrase(self._text)
            self.terms += [Term(word, ((word,),), core=not self.size) for word in every]
            if len(every) > 1 and every not in self._compounds:
                self._compounds.append(every)
        if self.size > _LITERAL_QUERY_WORDS:
            self.literals = []
        else:
            self.terms += map(_beside, self._compounds)

    def last_word(self) -> str:
        """Empty in a script without spaces, whose pairs of characters are never unfinished."""
        word = self.row[-1].forms[0][0] if self.row and self.row[-1].forms else ""
        return word if word.isascii() or is_spelt(word) else ""

    def _add_token(self, token: str, part: _Part) -> None:
        first_term, first_slot = len(self.terms), len(self.row)
        phrase = _phrase(token)
        if token.encode() in SHOUTED and not self.caps_lock:
            self.row.append(Slot((phrase,), len(self.terms)))
            self.terms.append(Term(token, ((SHOUTED[token.encode()],),)))
            self.literals.append(token)
        else:
            telling = _phrase(_CONTRACTION.sub("", token)) if self._tokens > 2 else phrase
            for piece in tokens_of(token.encode()):
                for word in words(piece):
                    starred = part.starred and len(self.row) - first_slot == len(phrase) - 1
                    self._add_word(word, parts_of(piece), word in telling, part.quoted, starred)
            plain = _PLAIN.fullmatch(fold(token))
            if phrase and not plain and not part.starred and (token.isascii() or len(phrase) < 5):
                self.literals.append(fold(token))
                if len(phrase) > 1:
                    self._compounds.append(phrase)
        self.terms += [Term(picture, ((picture,),)) for picture in emoji(token)]
        self.size += len(self.terms) > first_term

    def _add_word(self, word: str, parts: Phrase, telling: bool, quoted: bool, starred: bool) -> None:
        forms = _forms(word, parts)
        courtesy = self._tokens >= 6 and word in _COURTESIES
        if not starred and (not telling or courtesy or word in STOP_WORDS):
            self.row.append(Slot(forms, None))
            return
        self.row.append(Slot(forms, len(self.terms)))
        if word in self._joined:
            forms += ((self._joined[word],),)
        loose = not quoted and not starred and may_be_guessed(word)
        self.terms.append(Term(f"{word}*" if starred else word, forms, (word,) if starred else (), loose))

    def _add_either(self, choice: Sequence[_Part]) -> None:
        """`a OR b` is one term, which a chunk holds if it holds either."""
        forms: list[Phrase] = []
        begun = []
        for part in choice:
            pieces, phrase = tokens_of(part.text.encode()), _phrase(part.text)
            if part.text.encode() in SHOUTED:
                forms.append((SHOUTED[part.text.encode()],))
            elif len(phrase) == 1:
                forms += _forms(phrase[0], parts_of(pieces[0]))
            else:
                forms += _phrases(part.text)
            if part.starred and len(phrase) == 1:
                begun.append(phrase[0])
        if forms:
            starts = tuple(dict.fromkeys(begun))
            self.row.append(Slot(tuple(forms), len(self.terms)))
            self.terms.append(Term(" OR ".join(part.text for part in choice), tuple(forms), starts))
            self.size += 1


def _choices(parts: list[_Part]) -> list[list[_Part]]:
    """The parts, with those that OR joins put together."""
    choices: list[list[_Part]] = []
    joining = False
    for at, part in enumerate(parts):
        if joining:
            choices[-1].append(part)
            joining = False
        elif part.text == "OR" and not part.quoted and 0 < at < len(parts) - 1:
            joining = True
        else:
            choices.append([part])
    return choices


def _requirements(choice: list[_Part]) -> list[tuple[Phrase, ...]]:
    if len(choice) == 1:
        return [(phrase,) for phrase in _phrases(choice[0].text)]
    either = tuple(phrase for part in choice for phrase in _phrases(part.text)[:1])
    return [either] if either else []


def _forms(word: str, parts: Phrase) -> tuple[Phrase, ...]:
    forms = [(word,), *((rest,) for rest in without_particles(word, 3))]
    return tuple([*forms, parts] if parts else forms)


def _beside(phrase: Phrase) -> Term:
    return Term(" ".join(phrase), (phrase,), core=False)


def _unstarred(part: _Part) -> str:
    return part.text.removesuffix("*") if part.starred else part.text


def _phrase(text: str) -> Phrase:
    return tuple(words(text.encode()))


def _phrases(text: str) -> list[Phrase]:
    """A text's words, and each of its emoji, which stand outside any row of words."""
    return [phrase for phrase in (_phrase(text), *((picture,) for picture in emoji(text))) if phrase]


def _is_prose(unquoted: list[str]) -> bool:
    """In a sentence, quotes are punctuation: a passage that has the phrase is preferred, but it need not."""
    count = sum(word not in STOP_WORDS for part in unquoted for word in _phrase(part))
    return count > _WORDS_BESIDE_A_PHRASE or (count > 1 and unquoted[-1].endswith(("?", "？")))


@functools.lru_cache(maxsize=256)
def _spelled(literal: str) -> re.Pattern[str]:
    before = r"(?<![a-zA-Z0-9_])" if literal[0].isalnum() else ""
    after = r"(?![a-zA-Z0-9_]|\.[0-9])" if literal[-1].isalnum() else ""
    return re.compile(before + re.escape(literal) + after)
