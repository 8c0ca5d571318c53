"""The files of shared parts. Each is brought up to date before it is served, so it never shows what has left it."""

import os
from pathlib import Path

from kith.access.book.derived import SharedPart
from kith.home.locks import turn
from kith.ingest.indexing import tend_keywords
from kith.ingest.pipeline.embedding import tend_vectors
from kith.peers.network import Network
from kith.store.catalogue import remove_unfinished
from kith.store.store import Snapshot, State, Store
from kith.store.writing import derived
from kith.store.writing.derived import Selection
from kith.store.writing.editor import Editor
from kith.support.times import now_ms
from kith_protocol.manifest import seq_after_restore, store_id


def published(network: Network, id: bytes, name: str) -> Store | None:
    """One of this node's stores or shared parts, as its readers are to see it now.

    None if it is gone, even if another store has taken its name.
    """
    if part := network.book.shared_parts.with_id(id):
        return current(network, part)
    store = network.catalogue.find(name)
    return store if store and store_id(network.identity.key, store.polled_state().nonce) == id else None


def parent_of(network: Network, part: SharedPart) -> Store | None:
    """None if it has been removed, even if another store has taken its name."""
    return published(network, part.parent, part.parent_name)


def current(network: Network, part: SharedPart, *, is_new: bool = False) -> Store | None:
    """The derived store, made or caught up if need be."""
    if not (parent := parent_of(network, part)):
        return None
    path = _path_of(network, part)
    store = network.catalogue.at(path, part.name)
    if store and store.polled(derived.followed) == derived.reached_by(parent.polled_state()):
        return store
    os.makedirs(path.parent, 0o700, exist_ok=True)
    with turn(path, "following"):
        with parent.read() as theirs:
            if store := network.catalogue.at(path, part.name):
                with store.write() as own:
                    _follow(network, theirs, Editor(own), part)
            else:
                store = _create(network, theirs, part, is_new)
        tend_keywords(store)
        tend_vectors(store)
    return store


def follow_all(network: Network) -> None:
    for part in network.book.shared_parts.all():
        current(network, part)


def remove(network: Network, part: SharedPart) -> None:
    network.book.shared_parts.remove(part)
    network.catalogue.remove(_path_of(network, part))


def _path_of(network: Network, part: SharedPart) -> Path:
    return network.catalogue.home / "derived" / f"{part.id.hex()[:32]}.db"


def _create(network: Network, parent: Snapshot, part: SharedPart, is_new: bool) -> Store:
    def fill(own: Snapshot) -> None:
        editor = Editor(own)
        if not is_new:  # backups leave these files out, and readers have seen heads of the one that was lost
            editor.tree.seq = seq_after_restore(0, now_ms())
        _follow(network, parent, editor, part)

    path = _path_of(network, part)
    remove_unfinished(path)
    Store.create(path, part.name, State(part.nonce, model=parent.state.model, language=parent.state.language), fill)
    store = network.catalogue.at(path, part.name)
    assert store
    return store


def _follow(network: Network, parent: Snapshot, editor: Editor, part: SharedPart) -> None:
    derived.follow(parent, editor, Selection(part.folder, part.tag))
    editor.sign(network.identity)
    derived.copy_vectors(parent, editor.snapshot)
