"""What all dealings with peers need: this node's key, book and stores, and a transport that starts on first use."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from kith.access.book import held, people
from kith.access.book.held import Remote
from kith.access.book.issued import Access
from kith.access.book.people import Peer
from kith.access.book.schema import MIGRATIONS
from kith.errors import BadInputError, KithError, NotFoundError, RefusedError, UnavailableError
from kith.home.config import Config
from kith.home.key import Keyring
from kith.search.results import StoreState
from kith.store.catalogue import Catalogue, remove_database
from kith.store.sqlite.database import Database
from kith.support.times import now_ms
from kith_protocol.errors import InvalidError
from kith_protocol.keys import Identity, verified
from kith_protocol.manifest import Head, check_succession, next_seq, verified_head
from kith_protocol.messages import Failure, Message, read_reply, write_message
from kith_protocol.tickets import MOST_ADDRESSES, Contact

if TYPE_CHECKING:
    from kith.peers.transport.bridge import Transport

M = TypeVar("M", bound=Message)

_FAILURES: dict[str, tuple[StoreState, type[KithError], str]] = {
    "refused": ("refused", RefusedError, "it refuses access; ask for a new ticket"),
    "not-found": ("ok", NotFoundError, "it has no such document"),
    "bad-request": ("invalid", BadInputError, "it could not understand the request"),
    "busy": ("unreachable", UnavailableError, "it is being asked too often; wait a moment"),
    "unavailable": ("unreachable", UnavailableError, "it cannot read its store just now"),
}


class PeerError(Exception):
    """A peer gave no usable answer. Its words are kith's own, never the peer's."""

    def __init__(self, state: StoreState, why: str, kind: type[KithError] = UnavailableError) -> None:
        super().__init__(why)
        self.state, self._kind = state, RefusedError if state == "invalid" and kind is UnavailableError else kind

    def about(self, name: str) -> KithError:
        return self._kind(f"{name}: {self}.")


class Call(Generic[M]):
    """A request on its way."""

    def __init__(self, future: "Future[bytes]", kind: type[M]) -> None:
        self._future, self._kind = future, kind

    @property
    def size(self) -> int:
        """Of the reply, in bytes."""
        return len(self._future.result())

    def reply(self) -> M:
        try:
            reply = read_reply(self._future.result(), self._kind)
        except TimeoutError:
            raise PeerError("timeout", "it did not answer in time") from None
        except ConnectionError as error:
            raise PeerError("unreachable", f"{error}; it must be running `kith serve`") from None
        except InvalidError as error:
            raise PeerError("invalid", f"its answer was not accepted, since {error}") from None
        if isinstance(reply, Failure):
            state, kind, why = _FAILURES[reply.code]
            raise PeerError(state, why, kind)
        return reply


class Network:
    def __init__(self, home: Path, config: Config, catalogue: Catalogue, keyring: Keyring) -> None:
        self.home, self.config, self.catalogue, self.keyring = home, config, catalogue, keyring
        self.book = Database(home / "node.db", MIGRATIONS, create=True)
        self._transport: Transport | None = None
        self._starting = threading.Lock()

    @property
    def identity(self) -> Identity:
        return self.keyring.identity

    @property
    def transport(self) -> "Transport":
        with self._starting:
            if not self._transport:
                from kith.peers.transport.bridge import Transport

                self._transport = Transport(self.identity.seed)
            return self._transport

    def routes(self) -> dict[bytes, str]:
        return self._transport.switchboard.routes() if self._transport else {}

    def close(self) -> None:
        if self._transport:
            self._transport.close()
        self._transport = None
        self.book.close()

    def call(self, peer: Peer, message: Message, kind: type[M], seconds: float) -> Call[M]:
        return Call(self.transport.request(peer.key, peer.addresses, write_message(message), seconds), kind)

    def contact(self, addresses: Sequence[str] | None = None) -> bytes:
        """This node's signed contact, signed afresh if its name or these addresses are new."""
        with self.book.transaction() as db:
            signed, name = people.setting(db, "contact"), people.own_name(db)
        old = verified(signed, Contact) if signed else Contact(b"", "", 0, ())
        wanted = old.addresses if addresses is None else tuple(addresses[:MOST_ADDRESSES])
        if (old.key, old.name, old.addresses) != (self.identity.key, name, wanted):
            signed = self.identity.sign(Contact(self.identity.key, name, next_seq(old.seq, now_ms()), wanted))
            with self.book.transaction(write=True) as db:
                people.put_setting(db, "contact", signed)
        return bytes(signed)

    def newest_seen(self, remote: Remote) -> tuple[int, bytes]:
        """Read this before asking: an answer may overtake an earlier one, and that is no rollback."""
        with self.book.transaction() as db:
            return held.newest_seen(db, remote.id)

    def accept_head(self, remote: Remote, signed: bytes, seen: tuple[int, bytes]) -> Head:
        head = verified_head(signed)
        if (head.origin, head.store) != (remote.origin.key, remote.id):
            raise InvalidError("its manifest is of another store")
        check_succession(*seen, head)
        if head.seq > seen[0]:
            with self.book.transaction(write=True) as db:
                held.see(db, head)
        return head

    def accept_grant(self, remote: Remote, id: bytes) -> Access:
        """The origin names the best grant that still holds, so any better one has been revoked."""
        ids = [access.id for access in remote.grants]
        if id not in ids:  # joined by another process just now, or lost with a restore
            return (remote.live or remote.grants)[0]
        if not remote.live or remote.live[0].id != id:
            with self.book.transaction(write=True) as db:
                held.mark_refused(db, {each: each != id for each in ids[: ids.index(id) + 1]})
        return remote.grants[ids.index(id)]

    def accept_refusal(self, remote: Remote) -> None:
        if remote.live:
            with self.book.transaction(write=True) as db:
                held.mark_refused(db, {access.id: True for access in remote.grants})
        self.delete_mirror(remote)

    def delete_mirror(self, remote: Remote) -> None:
        path = self.catalogue.mirror_path(remote.id)
        self.catalogue.remove(path)
        remove_database(path.with_suffix(".part"))
        if remote.mirrored:
            with self.book.transaction(write=True) as db:
                held.set_mirrored(db, remote.id, False)

    def remotes(self) -> list[Remote]:
        """A mirror whose right has expired is deleted here, before anything can read it."""
        with self.book.transaction() as db:
            found = held.remotes(db)
        lapsed = [
            each for each in found if each.mirrored and not any(one.last.invite.rights.mirror for one in each.live)
        ]
        for remote in lapsed:
            self.delete_mirror(remote)
        return self.remotes() if lapsed else found

    def remote(self, name: str) -> Remote:
        if remote := next((each for each in self.remotes() if each.name == name), None):
            return remote
        raise NotFoundError(f"No friend shares a store named {name} with you. See `kith store list`.")
