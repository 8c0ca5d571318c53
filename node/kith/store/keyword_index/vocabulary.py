"""Finds the words of a store that a mistyped or unfinished word may stand for.

Some may be words of deleted text, so a caller uses only those whose terms a chunk still holds.
"""

import functools
import string

from kith.store.content.chunks import listed
from kith.store.store import Snapshot
from kith_protocol.queries import FEWEST_LETTERS_FOR_TWO_SLIPS, is_slip_of
from kith_protocol.terms import IMPLIED, is_spelt

_AFTER_ALL = "\U0010ffff"
_MOST_CODES_READ = 2000


def has_word(snapshot: Snapshot, word: str) -> bool:
    return bool(snapshot.db.execute("SELECT 1 FROM words WHERE word = ?", (word,)).get)


def beginning_with(snapshot: Snapshot, start: str, most: int) -> list[str]:
    """One word for each term: the commonest terms first, then the shortest words."""
    bounds = start, start + _AFTER_ALL
    if not is_spelt(start):  # numbers and codes are their own terms
        codes = "SELECT term FROM vocabulary WHERE term > ? AND term < ? LIMIT ?"
        found = {term.removesuffix(IMPLIED) for (term,) in snapshot.db.execute(codes, (*bounds, _MOST_CODES_READ))}
        return sorted(found - {start}, key=lambda code: (len(code), code))[:most]
    words = """SELECT word FROM (SELECT min(word) AS word, term FROM words WHERE word > ? AND word < ? GROUP BY term)
               LEFT JOIN packs USING (term) ORDER BY size DESC, length(word), word LIMIT ?"""
    return [word for (word,) in snapshot.db.execute(words, (*bounds, most))]


def near(snapshot: Snapshot, typed: str) -> list[str]:
    """The words that are one slip away; the pairs that lack only their space; or else the words two slips away."""
    cuts = [(typed[:at], typed[at:]) for at in range(len(typed) + 1)]
    edits = _one_edit_away(cuts)
    known = "SELECT word FROM json_each(?) JOIN words ON word = value"
    found = {word for (word,) in snapshot.db.execute(known, (listed([*edits, *(p for cut in cuts for p in cut)]),))}
    words = sorted(found & edits) or _two_slips_away(snapshot, typed)
    return words + [f"{head} {tail}" for head, tail in cuts if head in found and tail in found]


def _one_edit_away(cuts: list[tuple[str, str]]) -> set[str]:
    """`cuts` is a word split at each place, from before its first letter."""
    word = cuts[0][1]
    letters = {letter for typed in set(word) for letter in _alphabet(ord(typed) >> 7)}
    edits = {head + tail[1:] for head, tail in cuts if tail}
    edits.update(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1)
    edits.update(head + letter + rest for head, tail in cuts for rest in {tail, tail[1:]} for letter in letters)
    return edits - {word}


@functools.cache
def _alphabet(block: int) -> str:
    """The small letters among 128 code points, which is where Unicode keeps most of an alphabet."""
    if block == 0:
        return string.ascii_lowercase
    characters = map(chr, range(block << 7, (block + 1) << 7))
    return "".join(each for each in characters if is_spelt(each) and not each.isupper())


def _two_slips_away(snapshot: Snapshot, typed: str) -> list[str]:
    """Only among the words that begin with the same two letters: the others are too many to compare."""
    if len(typed) < FEWEST_LETTERS_FOR_TWO_SLIPS:
        return []
    alike = "SELECT group_concat(word) FROM words WHERE word > ? AND word < ? AND length(word) - ? BETWEEN -2 AND 2"
    words = snapshot.db.execute(alike, (typed[:2], typed[:2] + _AFTER_ALL, len(typed))).get or ""
    return [word for word in words.split(",") if word and is_slip_of(typed, word)]
