"""Keeps the new documents that match a query. All of it happens on this machine, so the query is sent to nobody."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from kith.api.news.hearing import Heard, as_arrived
from kith.api.parts import Parts
from kith.errors import KithError, ModelError
from kith.ingest.extract.result import Extracted
from kith.ingest.pipeline.drafting import draft_of
from kith.ingest.pipeline.embedding import embed_store
from kith.models.names import NO_MODEL, is_endpoint, is_ready, normalise_model
from kith.peers.client.news import StoreNews
from kith.peers.client.reading import fetch_document
from kith.search.query import MOST_RANKED, Question, parse_query
from kith.search.respondent import LocalRespondent
from kith.search.searcher import Options, search
from kith.store.content import documents, news
from kith.store.content.facets import NewFilters
from kith.store.store import Snapshot, State, Store
from kith.store.writing.editor import Editor
from kith.support.progress import quiet
from kith_protocol.news import Since

MOST_FETCHED = 50  # from each store that has no mirror

_LONGEST_FETCHED_BYTES = 1_000_000  # a longer text is judged by its name and title
_EMBEDDING_SECONDS = 5


def relevant(parts: Parts, heard: list[Heard], query: str, notices: list[str]) -> list[Heard]:
    if not (heard := [each for each in heard if each.news.total]):
        return []
    with contextlib.ExitStack() as stack:
        stores = [each.mirror or stack.enter_context(_fetched(parts, each, notices)) for each in heard]
        cursors = {
            store.state().nonce.hex(): each.since if each.mirror else Since()
            for each, store in zip(heard, stores, strict=True)
        }
        question = Question(parse_query(query), filters=NewFilters(since=cursors), limit=MOST_RANKED, documents=True)
        respondents = [LocalRespondent(store, each.lineage) for each, store in zip(heard, stores, strict=True)]
        result = search(question, respondents, None, (), Options(parts.config.providers, proofs=False, only_good=True))
    notices += result.notices
    hits = [(hit.store, hit.path) for hit in result.citations]
    hits += [(copy.store, copy.path) for hit in result.citations for copy in hit.also_in]
    return [_narrowed(each, {path for store, path in hits if store == each.remote.name}) for each in heard]


def _narrowed(heard: Heard, paths: set[str]) -> Heard:
    items = [item for item in heard.news.items if item.record.path in paths]
    if heard.mirror:  # all that is new in it was searched, not only what would have been listed
        with heard.mirror.read() as snapshot:
            numbers = [stored.number for path in paths if (stored := documents.at_path(snapshot, path))]
            items = as_arrived(snapshot, news.among(snapshot.db, heard.since, numbers))
    return structs.replace(heard, news=StoreNews(heard.news.head, items, len(items)))


@contextlib.contextmanager
def _fetched(parts: Parts, heard: Heard, notices: list[str]) -> Iterator[Store]:
    """A passing store of a friend's new documents. They are chosen without the query, so they say nothing of it."""
    remote, items = heard.remote, heard.news.items[:MOST_FETCHED]
    if heard.news.total > len(items):
        notices.append(
            f"Only {len(items)} of the {heard.news.total:,} new documents in {remote.name} were read. "
            "A mirror would let all of them be searched."
        )

    def fill(snapshot: Snapshot) -> None:
        editor = Editor(snapshot)
        for record in {item.record.path: item.record for item in items}.values():
            text = b""
            try:
                if record.size <= _LONGEST_FETCHED_BYTES:
                    text = fetch_document(parts.network, remote, record.id).text
            except KithError as error:
                notices.append(str(error))
                break
            found = Extracted(text, record.type, title=record.title, metadata=record.metadata, tags=record.tags)
            editor.save(draft_of(record.path, found, record.modified), None)
        editor.sign(parts.identity)

    model = normalise_model(parts.config.model)
    if is_endpoint(model) or not is_ready(model):  # an endpoint would be sent the query
        model = NO_MODEL
    with tempfile.TemporaryDirectory(prefix=".news-", dir=parts.home) as folder:
        state = State(os.urandom(16), model=model, language=parts.config.language)
        with contextlib.closing(Store.create(Path(folder, "news.db"), remote.name, state, fill)) as store:
            with contextlib.suppress(ModelError):
                embed_store(store, parts.config.providers, quiet, _EMBEDDING_SECONDS)
            yield store
