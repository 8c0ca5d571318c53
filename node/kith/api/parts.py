"""What every operation shares: the home, its settings, its stores and its key."""

import contextlib
import functools
import os
from collections.abc import Callable, Sequence
from typing import ParamSpec, Self, TypeVar

from kith.access.book import people
from kith.access.book.held import Remote
from kith.errors import BadInputError, ConflictError, RefusedError, UnavailableError
from kith.home.config import read_config
from kith.home.location import find_home, prepare_home
from kith.models.names import normalise_model
from kith.peers.network import Network
from kith.search.citations import Lineage
from kith.search.results import Person
from kith.store.catalogue import Catalogue
from kith.store.keyword_index.analyser import check_language
from kith.store.store import Store
from kith_protocol.keys import node_id

P = ParamSpec("P")
T = TypeVar("T")

DEFAULT_STORE = "default"


def operation(method: Callable[P, T]) -> Callable[P, T]:
    """Marks a public method, and puts the system's errors into words."""

    @functools.wraps(method)
    def explained(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return method(*arguments, **options)
        except UnicodeEncodeError as error:
            raise BadInputError("Some of that text is not valid Unicode. Check the terminal's encoding.") from error
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f" {os.fsdecode(error.filename)}" if isinstance(error.filename, str | bytes) else " its files"
            raise UnavailableError(f"kith cannot use{where} ({error.strerror}). Fix that and try again.") from error

    return explained


def listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


class Base:
    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        """`home` defaults to KITH_HOME, or else the platform's data folder. It is created if need be."""
        self.home = find_home(home)
        prepare_home(self.home)
        self.config = read_config(self.home)
        self._catalogue = Catalogue(self.home)
        self._network = Network(self.home, self.config, self._catalogue)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._network.close()
        self._catalogue.close()

    def _own(self, name: str) -> Store:
        if "/" in name:
            raise RefusedError(
                f"{self._network.remote(name).name} is a friend's store, and is read-only. Use your own."
            )
        return self._catalogue.require(name)

    def _own_or_new(self, name: str) -> Store:
        if "/" not in name and not self._catalogue.find(name):
            with contextlib.suppress(ConflictError):  # another process was quicker
                self._create(name, None, None)
        return self._own(name)

    def _create(self, name: str, model: str | None, language: str | None) -> Store:
        model, language = normalise_model(model or self.config.model), check_language(language or self.config.language)
        return self._catalogue.create(name, self._network.identity, model, language)

    def _mirror_of(self, remote: Remote) -> Store | None:
        return self._catalogue.at(self._catalogue.mirror_path(remote.id), remote.name) if remote.mirrored else None

    def _me(self) -> Person:
        with self._network.book.transaction() as db:
            return Person(node_id(self._network.identity.key), people.own_name(db))

    def _lineage(self, store: Store) -> Lineage:
        return Lineage(store.name, self._me())

    def _name_for(self, key: bytes) -> Person:
        """The user's name for a key. What a stranger calls itself is not shown, since it could be any name."""
        if key == self._network.identity.key:
            return self._me()
        with self._network.book.transaction() as db:
            peer = people.with_key(db, key)
            return Person(node_id(key), peer.name if peer else f"unknown-{key.hex()[:6]}")
