"""Makes a query of a document, to find those that are like it."""

from msgspec import Struct, structs

from kith.access.book.held import Remote
from kith.api.locating import Place, locate, opened_document
from kith.api.parts import Parts
from kith.errors import BadInputError, ConsentError, NotFoundError
from kith.peers.client.reading import fetch_document
from kith.search.query import parse_query
from kith.store.content import documents
from kith.store.content.draft import title_of
from kith.store.keyword_index.telling import telling_words
from kith_protocol.manifest import DocumentRecord
from kith_protocol.queries import Query

_WORDS = 24
_MOST_BYTES_READ = 200_000
_CHARACTERS_EMBEDDED = 2000  # about as much as a model reads


class Example(Struct, frozen=True):
    place: Place
    record: DocumentRecord
    words: list[str]
    opening: str


def read_example(
    parts: Parts, address: str, stores: list[str], anywhere: bool, peers: bool, base: str | None
) -> Example:
    """If `anywhere`, it is looked for as `get` would, before it is looked for in the stores that are searched."""
    try:
        place, reference = locate(parts, address, [] if anywhere else stores, peers, base)
    except (NotFoundError, BadInputError):  # it is in several stores, or in one that is only read live
        if not anywhere or not stores:
            raise
        place, reference = locate(parts, address, stores, peers, base)
    if place.remote and not place.store:
        fetched = fetch_document(parts.network, place.remote, reference)
        record, text = fetched.record, fetched.text[:_MOST_BYTES_READ].decode(errors="ignore")
        words = telling_words(None, f"{title_of(record)}\n{text}".encode(), _WORDS)
    else:
        with opened_document(parts, place, reference) as (snapshot, stored):
            record, text = (
                stored.record,
                documents.text_of(snapshot, stored, 0, _MOST_BYTES_READ).decode(errors="ignore"),
            )
            words = telling_words(snapshot, f"{title_of(record)}\n{text}".encode(), _WORDS)
    if not words:
        raise BadInputError(f"{record.path} has no words to go by. Choose a document with more text.")
    return Example(place, record, words, f"{title_of(record)}\n\n{' '.join(text.split())}"[:_CHARACTERS_EMBEDDED])


def query_like(example: Example, typed: str) -> Query:
    """Any words that the user typed come first. The final space says that the last word is whole."""
    query = parse_query(" ".join([*typed.split(), *example.words, ""]))
    return structs.replace(query, meaning=f"{typed}\n{example.opening}".strip())


def require_consent_to_send(parts: Parts, example: Example, asked: list[Remote], yes: bool) -> None:
    """The query tells what the document says, so those who cannot read it already are sent it only by agreement."""
    source = example.place
    readers = [source.remote.origin.name] if source.remote else parts.readers(source.lineage.store)
    if not yes and (others := sorted({remote.origin.name for remote in asked} - set(readers))):
        raise ConsentError(
            f"To look for documents like {example.record.path}, {' and '.join(others)} would be sent its gist, "
            f"and these of its words: {' '.join(example.words)}."
        )
