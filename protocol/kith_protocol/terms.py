"""The one analyser, for documents and queries: text to words, and words to the terms that are indexed.

Peers check each other's counts with it, so a change to what it makes is a change to the protocol (see SPEC.md).
"""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import Stemmer

from kith_protocol.manifest import ChunkRecord, DocumentRecord

DEFAULT_LANGUAGE = "english"
LANGUAGES = ("none", *Stemmer.algorithms())

Phrase = tuple[str, ...]  # words, or terms, in a row

STOP_WORDS = frozenset(
    """a about all also am an and any are as at be been being but by can could did do does for from had has have he her
    him his how i if in into is it its me my no nor not of on or our s she should so some such t than that the their
    them then there these they this those to us was we were what when where which while who whom whose why will with
    would you your""".split()  # noqa: SIM905
)
# A stop word in capitals is usually something else (WHO, IT, NOT), so it is indexed under a second name too.
SHOUTED_ENDING = "0caps"
SHOUTED = {word.upper().encode(): word + SHOUTED_ENDING for word in STOP_WORDS if len(word) > 1}
# Ends a term that is implied and not written as a word: `user` in `getUserProfile`. No word holds this character.
IMPLIED = "\u00b7"

MOST_LENGTH = 65_535

_LONGEST_WORD = 64
_CACHED_TOKENS = 200_000
_MOST_PARTS = 10
_DIGITS_JOINED = range(4, 21)
_FEWEST_DIGITS_OF_A_TAIL = 6
_SEPARATE = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_SHARP = re.compile(rb"#(?<=\b[A-Ga-g]#)(?!\w)")
_ESCAPES = re.compile(rb"(?:\\u[0-9a-fA-F]{4})+")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[mK]")
_JSON_SPACE = re.compile(rb"\\[nrt]")
_PART = re.compile("U{2,}s(?![ls])|U+(?![ls])|U?[ls]+|d+")  # over a word's shape; the first choice is for `URLs`
# It begins with a single digit, since `re` skips ahead quickly only to a pattern that does.
_GROUPED = re.compile(r"[0-9][0-9]*+(?:(?:[-.,/'’_ \u00a0\u2009\u202f\u2010-\u2013]|\) ?| \()[0-9]+)+")
_NOT_ASCII = re.compile(rb"[\x80-\xff][\x80-\xff]*")  # not `+`, for the same reason
_THOUSANDS = re.compile(r"[0-9]{1,3}(?:[,.'’ \u00a0\u2009\u202f][0-9]{3})+(?![0-9])")
_NOT_DIGITS = re.compile("[^0-9]+")
_APOSTROPHES = str.maketrans(dict.fromkeys("\u00b4\u02b9\u02bb\u02bc\u2018\u2019\u2032\uff07", "'"))
_EMOJI = "\u231a\u231b\u23e9-\u23fa\u2600-\u27bf\u2b50\u2b55\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
# Conjunctions, prepositions and articles that are written as part of the next word, in the order that they come.
_PARTICLES = tuple(
    conjunction + preposition + article
    for conjunctions, prepositions, articles in (
        (("", "ו"), ("", "ב", "כ", "ל", "מ", "ש", "כש", "שב", "של", "שמ"), ("", "ה")),
        (("", "و", "ف"), ("", "ب", "ك", "ل", "لل"), ("", "ال")),
    )
    for conjunction in conjunctions
    for preposition in prepositions
    for article in articles
    if conjunction or preposition or article
)
_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# Scripts with no spaces between words, and Hangul, whose particles are joined to theirs.
_UNSPACED = f"\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af{_HAN}"
# Accents, Hebrew and Arabic vowel points, the tatweel, and characters that show nothing.
_DROPPED = (
    "\u00ad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c2\u05c7\u0640\u064b-\u065f\u0670\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff"
)
_UNDECOMPOSED = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "þ": "th"})

# The languages that each script can be stemmed as. The first is used unless the store names another.
_SCRIPTS = {
    "ARABIC": ("arabic",),
    "ARMENIAN": ("armenian",),
    "CYRILLIC": ("russian", "serbian"),
    "DEVANAGARI": ("hindi", "nepali"),
    "GREEK": ("greek",),
    "HEBREW": ("none", "yiddish"),
    "TAMIL": ("tamil",),
}


class _Patterns:
    """Compiled on first need, since ASCII text has none. `\\w` leaves out the vowel signs of Indic scripts."""

    def __init__(self) -> None:
        self.dropped = re.compile(f"[{_DROPPED}]")
        self.word = re.compile(f"([{_UNSPACED}]+)|(?:(?![{_UNSPACED}])[^\\W_]|[\u0900-\u0963\u0966-\u0dff])+")
        self.ideograph = re.compile(f"[{_HAN}]")
        self.emoji = re.compile(f"{_FLAG}|[{_EMOJI}]")


_patterns = functools.cache(_Patterns)


def fold(text: str) -> str:
    """Remove differences of case, accent, width and normal form."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text).casefold().replace("и\u0306", "й")
    return unicodedata.normalize("NFC", _patterns().dropped.sub("", apart)).translate(_UNDECOMPOSED)


def plain_apostrophes(text: str) -> str:
    return text if text.isascii() else text.translate(_APOSTROPHES)


def tokens_of(text: bytes) -> list[bytes]:
    """Cut at ASCII punctuation, which is fast. The rest of the work is done once for each distinct token."""
    if b"\\u" in text:  # as JSON writers spell all that is not ASCII
        text = _ESCAPES.sub(lambda run: run[0].decode("unicode_escape").encode(errors="replace"), text)
    if b"\x1b" in text:  # colours, in a saved log
        text = _COLOUR.sub(b"", text)
    if b"#" in text:
        text = _SHARP.sub(b" sharp", text)
    return text.replace(b"++", b" plusplus ").translate(_SEPARATE).split()


def _token_words(token: bytes) -> list[str]:
    if token.isascii():
        return [token[:_LONGEST_WORD].decode().lower()]
    found: list[str] = []
    for match in _patterns().word.finditer(fold(plain_apostrophes(token.decode(errors="replace")))):
        if run := match[1]:
            found += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        else:
            found.append(match[0][:_LONGEST_WORD])
    return found


def words(text: bytes) -> list[str]:
    """The folded, unstemmed words of a text, in order. Scripts without spaces give overlapping pairs."""
    return [word for token in tokens_of(text) for word in _token_words(token)]


def ideographs(text: str) -> list[str]:
    """Each Han character, since one alone is often a word."""
    return [] if text.isascii() else _patterns().ideograph.findall(unicodedata.normalize("NFKC", text))


def emoji(text: str) -> list[str]:
    """Each picture alone, without its skin tone or what it is joined to. A flag is one."""
    return [] if text.isascii() else _patterns().emoji.findall(text)


def parts_of(token: bytes) -> Phrase:
    """The words within an identifier, which is cut where its case changes and between letters and digits.

    A plain word has none, and neither has what looks like a hash or base64.
    """
    if token.isdigit() or (token.isalpha() and (token.islower() or token.istitle() or token.isupper())):
        return ()
    text = unicodedata.normalize("NFKC", token.decode(errors="replace"))
    if len(token) > _LONGEST_WORD or not text.isalnum():
        return ()
    shape = text.translate(_ASCII_SHAPES) if text.isascii() else "".join(map(_shape, text))
    parts = [fold(text[found.start() : found.end()]) for found in _PART.finditer(shape)]
    random_looking = len(parts) > 3 and (len(text) < 2.5 * len(parts) or sum(map(str.isdigit, parts)) > 2)
    if "?" in shape or random_looking or not 1 < len(parts) <= _MOST_PARTS:
        return ()
    return tuple(parts)


def _shape(character: str) -> str:
    if character.islower():
        return "s" if character == "s" else "l"
    return "U" if character.isupper() else "d" if character.isdigit() else "?"


_ASCII_SHAPES = "".join(_shape(chr(code)) for code in range(128))


def without_particles(word: str, fewest_letters: int) -> list[str]:
    """What a Hebrew or Arabic word may be without the particles that are joined to its front."""
    if not "\u05d0" <= word[0] <= "\u064a":
        return []
    rests = (word.removeprefix(particle) for particle in _PARTICLES if word.startswith(particle))
    return [rest for rest in rests if len(rest) >= fewest_letters]


def grouped_numbers(text: str) -> Iterator[tuple[list[str], list[str]]]:
    """Each number that is written with separators: its groups of digits, and the ways to write it without them.

    Those are the whole; each stretch between spaces; the part before the decimals; and its last groups, since a
    telephone number is often remembered without its codes.
    """
    for number in _GROUPED.findall(text):
        groups = _NOT_DIGITS.split(number)
        joined = ["".join(groups)]
        if len(groups) > 2:
            stretches = [*number.split(" "), *_THOUSANDS.findall(number)[:1]]
            joined += [_NOT_DIGITS.sub("", stretch) for stretch in stretches if not stretch.isdigit()]
        if 2 < len(groups) <= 6:
            tails = ("".join(groups[at:]) for at in range(1, len(groups) - 1))
            joined += [tail for tail in tails if len(tail) >= _FEWEST_DIGITS_OF_A_TAIL]
        yield groups, [each for each in dict.fromkeys(joined) if len(each) in _DIGITS_JOINED]


def stem_of(path: str) -> str:
    """A file's name without its ending."""
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def stated(record: DocumentRecord, key: str) -> list[str]:
    value = record.metadata.get(key, [])
    return [value] if isinstance(value, str) else value


def first_chunk_context(record: DocumentRecord) -> tuple[str, str]:
    """What finds a document as a whole: the text that is added to its first chunk, and that which is implied there.

    It is indexed only once, so that a rename rewrites only one chunk.
    """
    written = [stem_of(record.path), *record.tags, *stated(record, "creator")]
    implied = [record.path.rpartition("/")[0], *stated(record, "aliases")]
    return "\n".join(written), "\n".join(implied)


def chunk_text(record: DocumentRecord, chunk: ChunkRecord, position: int) -> tuple[bytes, bytes]:
    """What a chunk is found by: its text with its document's title and its headings, and the text that is implied."""
    context, implied = list(dict.fromkeys([record.title, *chunk.headings])), ""
    if position == 0:
        written, implied = first_chunk_context(record)
        context.append(written)
    text = _JSON_SPACE.sub(b" ", chunk.text) if record.type in ("json", "jsonl", "ipynb") else chunk.text
    return b"%b\n%b" % (text, "\n".join(context).encode()), implied.encode()


@functools.cache
def _stemmer(language: str) -> Callable[[str], str]:
    return str if language == "none" else Stemmer.Stemmer(language, 0).stemWord


class _Remembered(dict[bytes, str]):
    """A function of tokens, as a mapping: `map` over one is the quickest way through a text."""

    def __init__(self, make: Callable[[bytes], str]) -> None:
        self._make = make

    def __missing__(self, token: bytes) -> str:
        made = self._make(token)
        if len(token) <= _LONGEST_WORD:
            if len(self) >= _CACHED_TOKENS:
                self.clear()
            self[token] = made
        return made


_folded_runs = _Remembered(lambda run: fold(run.decode(errors="replace")))


def fold_bytes(text: bytes) -> bytes:
    """As `fold`, for UTF-8. It is far quicker on a long text that is mostly ASCII."""
    lowered = text.lower()
    return lowered if text.isascii() else _NOT_ASCII.sub(lambda run: _folded_runs[run[0]].encode(), lowered)


class Analysed(NamedTuple):
    terms: str  # between spaces
    length: int  # what BM25 goes by: emoji and implied terms do not count
    tokens: list[bytes]  # that the terms were made from


class Analyser:
    """Makes terms for one language. `on_new` is given each token when it is first met, and perhaps again later."""

    def __init__(self, language: str, on_new: Callable[[bytes], None] = lambda token: None) -> None:
        self.language, self._on_new = language, on_new
        other_script = language != "none" and any(language in choices for choices in _SCRIPTS.values())
        self._latin = DEFAULT_LANGUAGE if other_script else language
        self._entries = _Remembered(self._entry_for)

    def stem(self, word: str) -> str:
        if word.endswith(SHOUTED_ENDING) and word in SHOUTED.values():
            return word
        if word[0] < "\u0370":
            return _stemmer(self._latin)(word) or word
        choices = _SCRIPTS.get(unicodedata.name(word[0], "").partition(" ")[0], ("none",))
        return _stemmer(self.language if self.language in (*choices, "none") else choices[0])(word) or word

    def stems(self, phrase: Iterable[str]) -> Phrase:
        return tuple(map(self.stem, phrase))

    def terms(self, text: bytes) -> str:
        """The terms of a text, between spaces."""
        return self.analyse(text).terms

    def analyse(self, text: bytes, implied: bytes = b"") -> Analysed:
        """The stems of the words come first and in order, so that the other terms break no phrase."""
        tokens, decoded = tokens_of(text), text.decode(errors="replace")
        stems, runs = self._look_up(tokens)
        terms = [stems] if stems else []
        terms += [SHOUTED[token] for token in sorted(SHOUTED.keys() & tokens)]
        terms += ideographs(decoded)
        counted = " ".join(terms)
        others = emoji(decoded)
        others += runs
        others += [number + IMPLIED for _, joined in grouped_numbers(decoded) for number in joined]
        if implied:
            tokens += (beside := tokens_of(implied))
            others += [self._run(words(implied)), *self._look_up(beside)[1]]
        return Analysed(" ".join([counted, *others]), min(counted.count(" ") + 1, MOST_LENGTH), tokens)

    def analyse_chunk(self, record: DocumentRecord, chunk: ChunkRecord, position: int) -> Analysed:
        return self.analyse(*chunk_text(record, chunk, position))

    def _look_up(self, tokens: list[bytes]) -> tuple[str, list[str]]:
        """The tokens' stems, between spaces, and the runs of terms that they imply."""
        pieces = "".join(map(self._entries.__getitem__, tokens)).split("\0")
        return "".join(pieces[::2]).removesuffix(" "), pieces[1::2]

    def _entry_for(self, token: bytes) -> str:
        """Its stems, then any implied terms between NULs. Look-ups are most of the work, so one gives both."""
        self._on_new(token)
        stems = "".join([f"{self.stem(word)} " for word in _token_words(token)])
        return f"{stems}\0{run}\0" if (run := self._implied_by(token)) else stems

    def _implied_by(self, token: bytes) -> str:
        if parts := parts_of(token):
            return self._run(parts)
        if token.isascii():
            return ""
        bare = (self.stem(rest) for word in _token_words(token) for rest in without_particles(word, 2))
        return " ".join(stem + IMPLIED for stem in dict.fromkeys(bare))

    def _run(self, phrase: Iterable[str]) -> str:
        """The mark alone begins each run, so that no phrase reaches from one into the next."""
        return " ".join([IMPLIED, *(self.stem(word) + IMPLIED for word in phrase)])


def spellings(token: bytes) -> list[str]:
    """The words in a token that a mistyped or unfinished one may stand for."""
    return [word for word in (*_token_words(token), *parts_of(token)) if is_spelt(word)]


def is_spelt(word: str) -> bool:
    """Whether a word is made of an alphabet's letters. Numbers, codes and pairs of ideographs are not."""
    if word.isascii():
        return word.isalpha()
    found = _patterns().word.fullmatch(word)
    return bool(found and not found[1] and not any(map(str.isdigit, word)))


@functools.cache
def analyser_for(language: str) -> Analyser:
    return Analyser(language)
