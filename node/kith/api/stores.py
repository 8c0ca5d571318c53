"""Stores, their sources, and indexing."""

import os
import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from kith.access.book import issued
from kith.access.book.held import Remote
from kith.api.parts import DEFAULT_STORE, Parts, listed
from kith.errors import BadInputError, KithError, ModelError, NotFoundError
from kith.ingest.indexing import IndexReport, read_sources
from kith.ingest.pipeline.embedding import embed_store
from kith.ingest.sources import mounting
from kith.ingest.sources.folder import name_of
from kith.models.loading import load_embedder
from kith.models.names import NO_MODEL, normalise_model
from kith.notes import retention
from kith.peers.client.revoking import unshare_by_name
from kith.store.content import sources, versions
from kith.store.content.sources import Skip
from kith.store.store import Store
from kith.store.writing.rows import drop_vectors
from kith.support.progress import Progress, quiet
from kith.support.times import iso, now_ms, parse_age
from kith_protocol.cid import digest
from kith_protocol.manifest import store_id

Target = str | os.PathLike[str]


class StoreInfo(Struct):
    name: str
    kind: Literal["local", "mirror", "remote"]  # a remote store is a friend's, with no copy here
    documents: int | None = None
    notes: int | None = None
    chunks: int | None = None
    embedded: float | None = None  # the share of its chunks that have vectors
    bytes: int | None = None
    skipped: int | None = None
    model: str | None = None
    language: str | None = None
    retention: str | None = None
    shared: bool = False  # someone can read it, or holds a ticket for it
    can_mirror: bool = False
    synced_at: str | None = None
    problem: str = ""


class StoreList(Struct, frozen=True):
    stores: list[StoreInfo]


class SourceInfo(Struct, frozen=True):
    store: str
    name: str
    kind: sources.Kind
    location: str
    documents: int
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    replaceable: bool  # its files are there to be read again, which a feed's old entries are not


class SourceList(Struct, frozen=True):
    sources: list[SourceInfo]


class SkipList(Struct, frozen=True):
    skipped: list[Skip]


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
) -> StoreInfo:
    """Change a store's model, or which versions its notes keep. After a new model, `index` embeds it again."""
    opened, kept = parts.own_store(store), retention.policy(keep_all, keep_last, keep_within)
    model = model and _usable(parts, model)
    with opened.write() as snapshot:
        snapshot.state.retention = kept or snapshot.state.retention
        if model and model != snapshot.state.model:
            snapshot.state.model = model
            drop_vectors(snapshot)
    return _describe(parts, opened)


def list_stores(parts: Parts) -> StoreList:
    """The user's own stores, and those that friends share."""
    own = [_describe(parts, store) for name in parts.catalogue.names() if (store := parts.catalogue.find(name))]
    return StoreList([*own, *(_describe_remote(parts, each) for each in parts.network.remotes())])


def remove_store(parts: Parts, store: str, *, dry_run: bool = False) -> StoreInfo:
    """Delete a store with its notes, and end all access to it. Its sources' files are not touched."""
    opened = parts.own_store(store)
    info = _describe(parts, opened)
    if not dry_run:
        unshare_by_name(parts.network, store)
        parts.catalogue.remove(opened.path)
    return info


def add_source(
    parts: Parts,
    target: Target,
    *,
    store: str = DEFAULT_STORE,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    refresh: str | None = None,
) -> SourceInfo:
    """Add a folder, file, URL or feed without indexing it yet. `refresh` is an age, such as `6h`."""
    new = mounting.describe(os.fspath(target), listed(include), listed(exclude), parse_age(refresh) if refresh else 0)
    name = mounting.mount(parts.own_or_new_store(store), new).name
    return next(source for source in list_sources(parts, store).sources if source.name == name)


def list_sources(parts: Parts, store: str | None = None) -> SourceList:
    """The sources of one store, or of all."""
    found = []
    for name in [store] if store else parts.catalogue.names():
        with parts.own_store(name).read() as snapshot:
            for each in sources.all_sources(snapshot.db):
                location = mounting.without_password(name_of(os.fsdecode(each.location)))
                count = sources.count_documents(snapshot.db, each.name)
                there = each.kind != "url" and not each.unread and os.path.exists(each.location)
                found.append(SourceInfo(name, each.name, each.kind, location, count, each.include, each.exclude, there))
    return SourceList(found)


def remove_source(parts: Parts, name: str, *, store: str = DEFAULT_STORE, dry_run: bool = False) -> SourceInfo:
    """Remove a source, given by its name or place, with its documents. The files themselves stay."""
    known = list_sources(parts, store).sources
    places = (name, name_of(os.fsdecode(mounting.real_location(name))))
    named = [each for each in known if each.name == name.strip("/")] or [
        each for each in known if each.location in places
    ]
    if not named:
        raise NotFoundError(f"There is no source {name} in the store {store}. See `kith source list`.")
    if not dry_run:
        mounting.unmount(parts.own_store(store), parts.identity, named[0].name)
    return named[0]


def add(
    parts: Parts,
    targets: Target | Sequence[Target],
    *,
    store: str = DEFAULT_STORE,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    refresh: str | None = None,
    embed: bool = True,
    progress: Progress = quiet,
) -> IndexReport:
    """Add folders, files, URLs or feeds to a store, which is created if need be, and index them."""
    names = [os.fspath(each) for each in ([targets] if isinstance(targets, str | os.PathLike) else targets)]
    age = parse_age(refresh) if refresh else 0
    described = [mounting.describe(each, listed(include), listed(exclude), age) for each in names]
    opened = parts.own_or_new_store(store)
    places = list(dict.fromkeys(place for new in described for place in mounting.places_for(opened, new)))
    return _index(parts, {opened: places}, False, embed, progress)


def index(
    parts: Parts,
    path: Target | None = None,
    *,
    stores: Sequence[str] | None = None,
    rebuild: bool = False,
    embed: bool = True,
    progress: Progress = quiet,
) -> IndexReport:
    """Bring every source up to date, or only what lies at `path`. `rebuild` reads and embeds it all again."""
    work: dict[Store, list[tuple[str, str]]] = {}
    report = IndexReport()
    for opened in map(parts.own_store, listed(stores) or parts.catalogue.names()):
        try:
            places = mounting.places_at(opened, os.fspath(path) if path else None)
        except KithError as error:  # one damaged store does not stop the others
            if len(listed(stores) or parts.catalogue.names()) == 1:
                raise
            report.include(IndexReport(skipped=[Skip(opened.name, "unreadable", str(error))], notices=[str(error)]))
        else:
            work |= {opened: places} if places or not path else {}
    if path and not work:
        raise NotFoundError(f"{os.fspath(path)} is not in any source. Add it with `kith add`.")
    report.include(_index(parts, work, rebuild, embed, progress))
    return report


def index_folder(
    parts: Parts, folder: Target, *, embed: bool = True, progress: Progress = quiet
) -> tuple[str, IndexReport]:
    """Index or refresh a folder in a store of its own, as `search --in` does. Returns the store's name too."""
    source = mounting.describe(os.fspath(folder))
    if source.kind == "url":
        raise BadInputError("--in takes a folder or a file. Add a web address with `kith add`.")
    stem = re.sub(r"\W+", "-", os.fsdecode(os.path.basename(source.location)))[:40].strip("-_") or "folder"
    store = f"{stem}-{digest(source.location).hex()[:8]}"
    return store, add(parts, folder, store=store, embed=embed, progress=progress)


def skipped(parts: Parts, store: str) -> SkipList:
    """The files of a store's sources that are left out, and why."""
    with parts.own_store(store).read() as snapshot:
        unread = [skip for source in sources.all_sources(snapshot.db) for skip in source.unread]
        return SkipList(unread + sources.skips(snapshot.db))


def _index(
    parts: Parts, work: dict[Store, list[tuple[str, str]]], rebuild: bool, embed: bool, progress: Progress
) -> IndexReport:
    report = IndexReport()
    for store, places in work.items():
        report.include(read_sources(store, parts.identity, places, rebuild, progress))
    for store in work if embed else ():
        report.include(embed_waiting(parts, store, progress))
    return report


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
    info = StoreInfo(store.name, "mirror" if "/" in store.name else "local")
    try:
        with store.read() as snapshot:
            state = snapshot.state
            info.notes = versions.count(snapshot)
            info.skipped = sources.count_skips(snapshot.db) + sum(
                len(each.unread) for each in sources.all_sources(snapshot.db)
            )
    except KithError as error:
        info.problem = str(error)
        return info
    info.documents, info.chunks, info.embedded = state.documents, state.chunks, state.coverage
    info.model, info.language = mounting.without_password(state.model), state.language
    info.retention, info.bytes = state.retention or retention.KEEP_ALL, store.size()
    info.synced_at = None if state.synced_at is None else iso(state.synced_at)
    info.shared = info.kind == "local" and _is_shared(parts, store_id(parts.identity.key, state.nonce))
    return info


def _is_shared(parts: Parts, id: bytes) -> bool:
    with parts.book.transaction() as db:
        unused = any(not each.redeemed and each.invite.lapses > now_ms() for each in issued.invitations(db, id))
        return unused or bool(issued.readers(db, id))


def _describe_remote(parts: Parts, remote: Remote) -> StoreInfo:
    mirror = parts.mirror_of(remote)
    info = _describe(parts, mirror) if mirror else StoreInfo(remote.name, "remote")
    info.can_mirror = any(access.last.invite.rights.mirror for access in remote.live)
    info.problem = info.problem or ("" if remote.live else "Your access has ended.")
    return info
