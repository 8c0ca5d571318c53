"""The one analyser, for documents and queries: text to words, and words to the terms that are indexed."""

import functools
import re
import unicodedata
from collections.abc import Callable

import Stemmer

from kith.errors import BadInputError

DEFAULT_LANGUAGE = "english"

STOP_WORDS = frozenset(
    """a about all also am an and any are as at be been being but by can could did do does for from had has have he her
    him his how i if in into is it its me my no nor not of on or our s she should so some such t than that the their
    them then there these they this those to us was we were what when where which while who whom whose why will with
    would you your""".split()  # noqa: SIM905
)
# A stop word in capitals is usually something else (WHO, IT, NOT), so it is indexed under a second name too.
SHOUTED = {word.upper().encode(): f"{word}0caps" for word in STOP_WORDS if len(word) > 1}

_LONGEST_WORD = 64
_CACHED_TOKENS = 200_000
_SEPARATE = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_SHARP = re.compile(rb"#(?<=\b[A-Ga-g]#)(?!\w)")
_ESCAPES = re.compile(rb"(?:\\u[0-9a-fA-F]{4})+")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[mK]")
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


@functools.cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """Compiled on first need, since ASCII text has none. `\\w` leaves out the vowel signs of Indic scripts."""
    word = f"([{_UNSPACED}]+)|(?:(?![{_UNSPACED}])[^\\W_]|[\u0900-\u0963\u0966-\u0dff])+"
    return re.compile(f"[{_DROPPED}]"), re.compile(word), re.compile(f"[{_HAN}]")


def fold(text: str) -> str:
    """Remove differences of case, accent, width and normal form."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text).casefold().replace("и\u0306", "й")
    return unicodedata.normalize("NFC", _patterns()[0].sub("", apart)).translate(_UNDECOMPOSED)


def _tokens(text: bytes) -> list[bytes]:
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
    for match in _patterns()[1].finditer(fold(token.decode(errors="replace"))):
        if run := match[1]:
            found += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        else:
            found.append(match[0][:_LONGEST_WORD])
    return found


def words(text: bytes) -> list[str]:
    """The folded, unstemmed words of a text, in order. Scripts without spaces give overlapping pairs."""
    return [word for token in _tokens(text) for word in _token_words(token)]


def ideographs(text: str) -> list[str]:
    """Each Han character, since one alone is often a word."""
    return [] if text.isascii() else _patterns()[2].findall(unicodedata.normalize("NFKC", text))


def check_language(language: str) -> str:
    known = ["none", *Stemmer.algorithms()]
    if language.lower() not in known:
        raise BadInputError(f"There is no stemmer for {language!r}. Choose one of: {', '.join(known)}.")
    return language.lower()


@functools.cache
def _stemmer(language: str) -> Callable[[str], str]:
    return str if language == "none" else Stemmer.Stemmer(language, 0).stemWord


class Analyser(dict[bytes, str]):
    """Stems for one language. As a mapping, it remembers the terms of the tokens that it has met."""

    def __init__(self, language: str) -> None:
        self.language = language
        other_script = language != "none" and any(language in choices for choices in _SCRIPTS.values())
        self._latin = DEFAULT_LANGUAGE if other_script else language

    def stem(self, word: str) -> str:
        if word[0] < "\u0370":
            return _stemmer(self._latin)(word) or word
        choices = _SCRIPTS.get(unicodedata.name(word[0], "").partition(" ")[0], ("none",))
        return _stemmer(self.language if self.language in (*choices, "none") else choices[0])(word) or word

    def __missing__(self, token: bytes) -> str:
        terms = " ".join(map(self.stem, _token_words(token)))
        if len(token) <= _LONGEST_WORD:
            if len(self) >= _CACHED_TOKENS:
                self.clear()
            self[token] = terms
        return terms

    def terms(self, text: bytes) -> str:
        """The terms of a text, between spaces. Second names come last, so that they break no phrase."""
        tokens = _tokens(text)
        terms = list(filter(None, map(self.__getitem__, tokens)))
        terms += [SHOUTED[token] for token in sorted(SHOUTED.keys() & tokens)]
        if not text.isascii():
            terms += ideographs(text.decode(errors="replace"))
        return " ".join(terms)


@functools.cache
def analyser_for(language: str) -> Analyser:
    return Analyser(language)
