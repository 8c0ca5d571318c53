"""Nothing widens what a shared store holds unless its owner was told who reads it, and agreed."""

from collections.abc import Collection
from typing import NoReturn

from kith.access.book.derived import SharedPart
from kith.api.parts import Parts
from kith.errors import ConsentError


def require_consent(parts: Parts, store: str, yes: bool, joining: str, sources: Collection[str] | None = None) -> None:
    """`joining` names what would be added. If that is all in these `sources`, other folders' readers do not count."""

    def reaches(part: SharedPart) -> bool:
        return sources is None or not part.folder or part.folder.split("/")[1] in sources

    if not yes and (readers := parts.readers(store, reaches)):
        ask_consent(store, readers, joining)


def ask_consent(store: str, readers: list[str], joining: str) -> NoReturn:
    raise ConsentError(f"{store} is shared: {in_words(readers)} will be able to read {joining}.")


def in_words(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
