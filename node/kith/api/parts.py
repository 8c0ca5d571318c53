"""What every operation works on: the home, its settings, its key, its stores, its trust book and its peers."""

import contextlib
import os
from collections.abc import Callable, Sequence

from kith.access.book import TrustBook
from kith.access.book.derived import SharedPart
from kith.access.inviting import OwnStore
from kith.access.names import is_friends_store
from kith.access.overview import readers_of
from kith.errors import ConflictError, RefusedError
from kith.home.config import read_config
from kith.home.key import Keyring
from kith.home.location import find_home, prepare_home
from kith.ingest.staleness import Looks
from kith.models.names import normalise_model
from kith.peers.calls import Dialler
from kith.peers.keepers.copies import KeptCopies
from kith.peers.mirror.files import Mirrors
from kith.peers.network import Network
from kith.search.citations import Lineage
from kith.search.results import Person
from kith.store.catalogue import Catalogue
from kith.store.keyword_index.languages import check_language
from kith.store.store import Store
from kith_protocol.keys import Identity, node_id
from kith_protocol.manifest import store_id

DEFAULT_STORE = "default"


def listed(names: str | Sequence[str] | None) -> list[str]:
    """One name or several, as a list without repeats."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


class Parts:
    """Each operation is a plain function that takes this first. Nothing here opens a file or a socket until used."""

    def __init__(self, home: str | os.PathLike[str] | None) -> None:
        self.home = find_home(home)
        prepare_home(self.home)
        self.config = read_config(self.home)
        self.keyring = Keyring(self.home)
        self.catalogue = Catalogue(self.home)
        self.looks = Looks()
        self.book = TrustBook(self.home / "node.db")
        self.mirrors = Mirrors(self.catalogue, self.book)
        self.dialler = Dialler(self.keyring, self.book)
        kept = KeptCopies(self.catalogue, self.book)
        self.network = Network(self.config, self.keyring, self.catalogue, self.book, self.mirrors, self.dialler, kept)

    @property
    def identity(self) -> Identity:
        return self.keyring.identity

    def close(self) -> None:
        self.dialler.close()
        self.book.close()
        self.catalogue.close()

    def own_store(self, name: str) -> Store:
        if is_friends_store(name):
            raise RefusedError(
                f"{self.book.held.remote(name).name} is a friend's store, and is read-only. Use your own."
            )
        return self.catalogue.require(name)

    def would_be_new(self, name: str) -> bool:
        """Whether a write to a store of this name would create it."""
        return not is_friends_store(name) and not self.catalogue.find(name)

    def own_or_new_store(self, name: str) -> Store:
        if self.would_be_new(name):
            with contextlib.suppress(ConflictError):  # another process was quicker
                self.create_store(name, None, None)
        return self.own_store(name)

    def create_store(self, name: str, model: str | None, language: str | None) -> Store:
        model, language = normalise_model(model or self.config.model), check_language(language or self.config.language)
        return self.catalogue.create(name, self.identity, model, language)

    def identify(self, store: Store) -> OwnStore:
        """One of this node's stores, as the trust book knows it."""
        return OwnStore(store_id(self.identity.key, store.state().nonce), store.name)

    def readers(self, store: str, reaches: Callable[[SharedPart], bool] = lambda part: True) -> list[str]:
        """The names of all who can read an own store or a part that is reached, or hold a ticket. It need not exist."""
        opened = self.catalogue.find(store)
        return readers_of(self.book, self.identify(opened).id, reaches) if opened else []

    def me(self) -> Person:
        return Person(node_id(self.identity.key), self.book.own.name())

    def lineage(self, store: Store) -> Lineage:
        return Lineage(store.name, self.me())

    def name_for(self, key: bytes) -> Person:
        """The user's name for a key. What a stranger calls itself is not shown, since it could be any name."""
        if key == self.identity.key:
            return self.me()
        peer = self.book.people.with_key(key)
        return Person(node_id(key), peer.name if peer else f"unknown-{key.hex()[:6]}")
