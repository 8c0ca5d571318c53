"""How well a model knows a query's language. An English model's cosines for Russian are noise, and get no weight."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from kith.models.card import Card

_TOKENS_TO_KNOW_A_SCRIPT = 1000
_OTHER_LATIN_LANGUAGE = 0.25
_WORD = re.compile(r"[^\W\d_]+")
_ENGLISH = frozenset("the of and to is are what which who how when where why does did with for that this".split())  # noqa: SIM905
# Frequent words of other languages in Latin letters, leaving out any that English also uses.
_NOT_ENGLISH = frozenset(
    """der das dem den und ist sind wie wer wo wann warum welche welcher welches welchem welchen wurde wurden nicht ein
    eine einer einen mit von für auf im zu zum zur bei nach werden viele le les des du une est sont qui que quel quelle
    quels pourquoi dans pour avec sur et el los las del una qué cuál cuándo cómo quién dónde por para fue en y il della
    che di sono quale perché não uma são qual quem onde het een van wat hoe waar niet zijn och är att vad hur og er
    hvad hva jak się nie jest czy co kde ve bir için nedir hangi yang dan apa của là và în și este care
    mikä ja""".split()  # noqa: SIM905
)


def _script(letter: str) -> str:
    name = unicodedata.name(letter, "").partition(" ")[0]
    if letter < "\u0370" or name == "FULLWIDTH":
        return "LATIN"
    return "CJK" if name.startswith(("HIRAGANA", "KATAKANA")) else name


def scripts_of(vocabulary: Iterable[str]) -> tuple[str, ...]:
    """The scripts in which a tokenizer has enough tokens to have been trained on them."""
    counts = Counter(_script(word[0][0]) for token in vocabulary if (word := _WORD.search(token)))
    return tuple(sorted(script for script, count in counts.items() if count >= _TOKENS_TO_KNOW_A_SCRIPT))


def familiarity(card: Card, text: str) -> float:
    """How well the model knows the text's language: from 0, not at all, to 1."""
    words = _WORD.findall(text.lower())
    known = 1.0
    if card.scripts and words and not (text.isascii() and "LATIN" in card.scripts):
        letters = Counter(map(_script, "".join(words)))
        letters["CJK"] *= 3  # each says as much as a few Latin letters
        share = sum(letters[script] for script in card.scripts) / letters.total()
        known = min(max((share - 0.4) / 0.5, 0.0), 1.0)
    if card.english_only:
        foreign = sum(word in _NOT_ENGLISH for word in words) + 0.5 * sum(not word.isascii() for word in words)
        if foreign >= 1 and foreign > sum(word in _ENGLISH for word in words):
            return min(known, _OTHER_LATIN_LANGUAGE)
    return known
