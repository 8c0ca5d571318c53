"""What every store is asked. `kith_protocol.queries` reads the text; the limits on it are here."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from kith.errors import BadInputError
from kith.store.content.facets import NO_FILTERS
from kith_protocol.messages import Filters
from kith_protocol.queries import Query, read_query

Mode = Literal["hybrid", "keyword", "semantic"]

MOST_CHARACTERS = 10_000
MOST_PHRASES = 16
MOST_STARS = 8
MOST_RANKED = 1000  # hits that a search reaches, over all its pages


class Question(Struct, frozen=True):
    """What every store is asked, local or remote."""

    query: Query
    mode: Mode = "hybrid"
    filters: Filters = NO_FILTERS
    limit: int = 10
    documents: bool = False  # only the best passage of each
    # How many tokens the asker's model cuts a word into, which tells a real word from a slip or nonsense. 0: not known.
    tokens_in: Callable[[str], int] = lambda word: 0
    known: frozenset[int] = frozenset()  # the places of terms that some store is known to have, so none guesses at them


def parse_query(text: str) -> Query:
    if len(text) > MOST_CHARACTERS:
        raise BadInputError(f"The query is longer than {MOST_CHARACTERS:,} characters. Shorten it.")
    if not text.replace("\0", " ").strip():
        raise BadInputError("The query is empty. Say what to search for.")
    query = read_query(text)
    if sum(map(len, query.required)) + len(query.excluded) > MOST_PHRASES:
        raise BadInputError(f"The query has more than {MOST_PHRASES} phrases and exclusions. Use fewer.")
    if sum(len(term.starts) for at, term in enumerate(query.terms) if at != query.completion) > MOST_STARS:
        raise BadInputError(f"The query has more than {MOST_STARS} words that end in *. Use fewer.")
    return query
