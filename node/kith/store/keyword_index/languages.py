"""Checks the name of a store's language."""

from kith.errors import BadInputError
from kith_protocol.terms import LANGUAGES


def check_language(language: str) -> str:
    if language.lower() not in LANGUAGES:
        raise BadInputError(f"There is no stemmer for {language!r}. Choose one of: {', '.join(LANGUAGES)}.")
    return language.lower()
