"""Names for peers. They are the user's own: what a newcomer calls itself is only a suggestion."""

import re
import unicodedata
from collections.abc import Iterable

from kith.errors import BadInputError
from kith_protocol.terms import fold

RESERVED = ("you", "me", "self", "local")

_NAME = re.compile(r"[^\W_][\w.-]{0,39}")
_ALIKE = str.maketrans("01i|53", "olllse")


def is_friends_store(name: str) -> bool:
    """A friend's store is named `alice/notes`. The name of one's own has no slash."""
    return "/" in name


def check_name(name: str) -> str:
    """A name that the user gives to a peer, in the form in which it is stored."""
    name = unicodedata.normalize("NFC", name.strip())
    if not _NAME.fullmatch(name) or name.lower() in RESERVED:
        raise BadInputError(f"{name!r} cannot name a peer. Use up to 40 letters, digits, dots and dashes.")
    return name


def tidied(claimed: str, most: int = 30) -> str:
    """A peer's word as something that is safe to show and to type."""
    return re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFKC", claimed))[:most].strip("-._")


def free_name(wanted: str, key: bytes, taken: Iterable[str], *, chosen_by_user: bool) -> str:
    """A name that is taken, looks like one that is, or could hide a look-alike letter, gets part of the key."""
    taken = [*taken, *RESERVED]
    name = wanted if chosen_by_user else tidied(wanted)
    shape = str if chosen_by_user else _shape
    if name and shape(name) not in map(shape, taken) and (chosen_by_user or fold(name).isascii()):
        return name
    marked = (f"{name[:30] or 'peer'}-{key.hex()[:size]}" for size in range(6, 65, 2))
    return next(each for each in marked if _shape(each) not in map(_shape, taken))


def _shape(name: str) -> str:
    """Equal for names that are easily mistaken for each other."""
    return re.sub(r"[\W_]", "", fold(name)).translate(_ALIKE).replace("rn", "m").replace("vv", "w").replace("cl", "d")
