"""Nothing widens what a shared store holds unless its owner was told who reads it, and agreed."""

from kith.api.parts import Parts
from kith.errors import ConsentError


def require_consent(parts: Parts, store: str, yes: bool, joining: str) -> None:
    """`joining` names what would be added to the store."""
    if not yes and (readers := parts.readers(store)):
        raise ConsentError(f"{store} is shared: {_in_words(readers)} will be able to read {joining}.")


def _in_words(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
