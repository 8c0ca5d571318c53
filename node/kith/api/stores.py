"""Stores: creating, describing, changing and removing them."""

import time
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from kith.access.book.held import Remote
from kith.access.names import is_friends_store
from kith.access.revoking import unshare_by_name
from kith.api.parts import Parts
from kith.api.shared_parts import end_parts
from kith.errors import DiskFullError, KithError, ModelError
from kith.ingest.indexing import IndexReport
from kith.ingest.pipeline.embedding import embed_store
from kith.ingest.sources.addresses import without_password
from kith.models.loading import load_embedder
from kith.models.names import NO_MODEL, normalise_model
from kith.notes import retention
from kith.peers.keepers import rounds
from kith.store.content import chunks, scans, sources, versions
from kith.store.store import Store
from kith.store.writing.rows import drop_vectors, set_embed_data
from kith.support.progress import Progress
from kith.support.times import iso

_TRIES_FOR_ROOM = 30


class StoreInfo(Struct):
    name: str
    kind: Literal["local", "mirror", "remote"]  # a remote store is a friend's, with no copy here
    documents: int | None = None
    notes: int | None = None
    chunks: int | None = None
    embedded: float | None = None  # the share of its chunks that have vectors, of those that are to have one
    bytes: int | None = None
    skipped: int | None = None
    model: str | None = None
    language: str | None = None
    retention: str | None = None
    shared: bool = False  # someone can read it, or holds a ticket for it
    can_mirror: bool = False
    synced_at: str | None = None
    problem: str = ""
    waiting: int = 0  # skipped files that join it once its owner agrees; see `approve`
    unrecognised: int = 0  # scanned pages and images that OCR has yet to read
    keyword_only: int = 0  # chunks of logs and other machine-made text that are given no vector
    embed_data: bool = False


class StoreList(Struct, frozen=True):
    stores: list[StoreInfo]


def add_store(parts: Parts, name: str, *, model: str | None = None, language: str | None = None) -> StoreInfo:
    """Create an empty store. `model` is a hub name, a folder, `https://host/v1#model`, `multilingual` or `none`."""
    parts.catalogue.path_of(name)
    return _describe(parts, parts.create_store(name, model and _usable(parts, model), language))


def configure_store(
    parts: Parts,
    store: str,
    *,
    model: str | None = None,
    keep_all: bool = False,
    keep_last: int | None = None,
    keep_within: str | None = None,
    embed_data: bool | None = None,
) -> StoreInfo:
    """Change a store's model, or which versions its notes keep. After a new model, `index` embeds it again.

    With `embed_data`, logs and other machine-made text are embedded whole, and not just their openings.
    """
    opened, kept = parts.own_store(store), retention.policy(keep_all, keep_last, keep_within)
    model = model and _usable(parts, model)
    with opened.write() as snapshot:
        snapshot.state.retention = kept or snapshot.state.retention
        if embed_data is not None:
            set_embed_data(snapshot, embed_data)
        if model and model != snapshot.state.model:
            snapshot.state.model = model
            drop_vectors(snapshot)
    return _describe(parts, opened)


def list_stores(parts: Parts) -> StoreList:
    """The user's own stores, and those that friends share."""
    own = [_describe(parts, store) for store in parts.catalogue.all()]
    return StoreList([*own, *(_describe_remote(parts, each) for each in parts.book.held.remotes())])


def remove_store(parts: Parts, store: str, *, dry_run: bool = False) -> StoreInfo:
    """Delete a store with its notes, and end all access to it. Its sources' files are not touched.

    Once it is gone, `problem` says only what is left to do.
    """
    opened = parts.own_store(store)
    info = _describe(parts, opened)
    if not dry_run:
        info.problem = ""
        try:
            unshare_by_name(parts.book, parts.identity, store)
        except DiskFullError:
            parts.catalogue.remove(opened.path)
            _unshare_once_there_is_room(parts, store)
        else:
            parts.catalogue.remove(opened.path)
        end_parts(parts, store)
        if not rounds.tell_releases(parts.network):
            info.problem = "A keeper could not be told, and answers for it until it hears. `kith sync` tries again."
    return info


def _unshare_once_there_is_room(parts: Parts, store: str) -> None:
    """A running daemon holds a removed store's space until its next look at the home, within a second."""
    for _ in range(_TRIES_FOR_ROOM):
        with suppress(DiskFullError):
            unshare_by_name(parts.book, parts.identity, store)
            return
        time.sleep(0.1)
    if any(each.invite.store_name == store for each in parts.book.issued.invitations()):
        raise DiskFullError(
            f"{store} is removed, so nobody can read it, but the disk is too full to end its grants. "
            "If you ever restore it, check `kith grants`."
        )


def embed_waiting(parts: Parts, store: Store, progress: Progress) -> IndexReport:
    """Without its model, a store is still searched by keyword. A fault of the disk is not passed over."""
    try:
        return IndexReport(embedded=embed_store(store, parts.config.providers, progress))
    except ModelError as error:
        return IndexReport(notices=[f"{store.name} is searched by keyword alone for now. {error}"])


def _usable(parts: Parts, model: str) -> str:
    if (model := normalise_model(model)) != NO_MODEL:
        load_embedder(model, parts.config.providers)
    return model


def _describe(parts: Parts, store: Store) -> StoreInfo:
    info = StoreInfo(store.name, "mirror" if is_friends_store(store.name) else "local")
    try:
        with store.read() as snapshot:
            state = snapshot.state
            info.notes = versions.count(snapshot)
            info.unrecognised = scans.count_waiting(snapshot.db)
            info.keyword_only = chunks.count_spared_data(snapshot) if state.model != NO_MODEL else 0
            info.embed_data = bool(state.embed_data)
            unread = [skip.reason for source in sources.all_sources(snapshot.db) for skip in source.unread]
            info.waiting = sources.count_waiting(snapshot.db) + unread.count(sources.WAITING)
            info.skipped = sources.count_skips(snapshot.db) + len(unread)
    except KithError as error:
        info.problem = str(error)
        return info
    info.documents, info.chunks, info.embedded = state.documents, state.chunks, state.coverage
    info.model, info.language = without_password(state.model), state.language
    info.retention, info.bytes = state.retention or retention.KEEP_ALL, store.size()
    info.synced_at = None if state.synced_at is None else iso(state.synced_at)
    info.shared = info.kind == "local" and bool(parts.readers(store.name))
    return info


def _describe_remote(parts: Parts, remote: Remote) -> StoreInfo:
    mirror = parts.mirrors.find(remote)
    info = _describe(parts, mirror) if mirror else StoreInfo(remote.name, "remote")
    info.can_mirror = remote.may_mirror
    if not remote.live:
        info.problem = info.problem or "Your access has ended."
    elif remote.origin.blocked:
        info.problem = info.problem or f"It is hidden, since you have blocked {remote.origin.name}."
    return info
