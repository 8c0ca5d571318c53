"""Which stores an assistant may read, and which it may write to. Every tool asks here first."""

from collections.abc import Sequence

from kith.access.names import is_friends_store
from kith.api.addresses import parse_address
from kith.api.node import Node
from kith.api.parts import DEFAULT_STORE
from kith.api.stores import StoreInfo
from kith.errors import BadInputError, NotFoundError, RefusedError


class Scope:
    """`stores` confines reading and writing; `write_to` confines only writing. Empty, neither confines anything."""

    def __init__(self, node: Node, stores: Sequence[str], write_to: Sequence[str]) -> None:
        for name in write_to:
            if is_friends_store(name):
                raise BadInputError(f"{name} is a friend's store, and is read-only. Name one of your own to write to.")
        self._node = node
        self.confined_to = list(dict.fromkeys([*stores, *write_to])) if stores else []
        self._named_for_writing = list(write_to) or [name for name in stores if not is_friends_store(name)]

    def visible(self) -> list[StoreInfo]:
        every = self._node.list_stores().stores
        return [each for each in every if not self.confined_to or each.name in self.confined_to]

    def readable(self, stores: Sequence[str] | None) -> list[str] | None:
        """The stores to read: those asked for, or else all within reach. None stands for every store there is.

        A store out of reach looks the same as one that does not exist.
        """
        for name in stores or ():
            if self.confined_to and name not in self.confined_to:
                raise NotFoundError(f"There is no store named {name} for you. See list_stores.")
        if stores or not self.confined_to:
            return list(stores) if stores else None
        if existing := [each.name for each in self.visible()]:
            return existing
        raise NotFoundError("There is nothing for you to read yet.")

    def named_in(self, address: str, store: str | None) -> str | None:
        """The store that a call names, in its address or beside it. It is refused if it is out of reach."""
        return (
            parse_address(self._node.parts, address, self.readable([store]) if store else self.confined_to).store
            or store
        )

    def usual(self, store: str | None) -> str:
        """The one store that a note is in: the one asked for, or else the obvious one."""
        if not store:
            choices = self._named_for_writing or self.confined_to or [DEFAULT_STORE]
            if len(choices) > 1 and DEFAULT_STORE not in choices:
                raise BadInputError(f"Say which store: {', '.join(choices)}.")
            return DEFAULT_STORE if DEFAULT_STORE in choices else choices[0]
        self.readable([store])
        return store

    def writable(self, store: str | None) -> str:
        """Writing to a store that friends read would be a way to send them anything, so the user must name it."""
        name = self.usual(store)
        if name in self._named_for_writing:
            return name
        if self._named_for_writing:
            raise RefusedError(f"You may write only to {', '.join(self._named_for_writing)}.")
        known = next((each for each in self.visible() if each.name == name), None)
        if not known and name != DEFAULT_STORE:
            raise NotFoundError(f"There is no store named {name}. See list_stores.")
        if known and known.shared:
            raise RefusedError(f"Friends can read {name}, so you may write to it only with --write-to {name}.")
        return name

    def indexable(self) -> list[str]:
        """The existing stores that `writable` would allow."""
        own = [each for each in self.visible() if each.kind == "local"]
        if self._named_for_writing:
            return [each.name for each in own if each.name in self._named_for_writing]
        return [each.name for each in own if not each.shared]
