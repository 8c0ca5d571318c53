"""Requests to peers, and what can go wrong with one. The transport starts on first use."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Generic, TypeVar

from kith.access.book import TrustBook
from kith.access.book.people import Peer
from kith.access.book.query_log import tells_an_interest
from kith.errors import BadInputError, KithError, NotFoundError, RefusedError, UnavailableError
from kith.home.key import Keyring
from kith.peers.presence import Presence
from kith.search.results import StoreState
from kith_protocol.errors import InvalidError
from kith_protocol.messages import Ask, Failure, Message, read_reply, write_message

if TYPE_CHECKING:
    from kith.peers.transport.bridge import Transport

M = TypeVar("M", bound=Message)

_FAILURES: dict[str, tuple[StoreState, type[KithError], str]] = {
    "refused": ("refused", RefusedError, "it refuses access; ask for a new ticket"),
    "not-found": ("ok", NotFoundError, "it has no such document"),
    "bad-request": ("invalid", BadInputError, "it could not understand the request"),
    "busy": ("unreachable", UnavailableError, "it is being asked too often; wait a moment"),
    "unavailable": ("unreachable", UnavailableError, "it cannot read its store just now"),
    "unsupported": ("invalid", UnavailableError, "its kith is too old for this request, and must be upgraded"),
    "full": ("unreachable", UnavailableError, "it has no room for this. Ask it for a ticket with a higher limit"),
    "forgotten": ("refused", RefusedError, "it has restored a backup from before your ticket; ask for a new one"),
}


class PeerError(Exception):
    """A peer gave no usable answer. Its words are kith's own, never the peer's."""

    def __init__(
        self, state: StoreState, why: str, kind: type[KithError] = UnavailableError, failure: Failure | None = None
    ) -> None:
        super().__init__(why)
        self.state = state
        self.failure = failure  # if the peer did reply
        self._kind = kind

    @property
    def code(self) -> str:
        return self.failure.code if self.failure else ""

    def adding(self, remarks: Iterable[str]) -> "PeerError":
        return PeerError(self.state, "; ".join([str(self), *remarks]), self._kind, self.failure)

    @classmethod
    def invalid(cls, error: InvalidError) -> "PeerError":
        return cls("invalid", f"its answer was not accepted, since {error}", RefusedError)

    def about(self, name: str) -> KithError:
        """As an error for the user, about the peer or store of this name."""
        return self._kind(f"{name}: {self}.")


class Call(Generic[M]):
    """A request on its way."""

    def __init__(self, future: "Future[bytes]", kind: type[M], settled: Callable[[], None] = lambda: None) -> None:
        self.future, self._kind, self._settled = future, kind, settled
        # The callback must not refer to this call: the cycle would keep each reply until the collector next runs.
        ended: list[float] = []
        future.add_done_callback(lambda _: ended.append(time.monotonic()))
        self._ended = ended

    @property
    def ended_at(self) -> float:
        """By the monotonic clock. Now, if it has not ended."""
        return self._ended[0] if self._ended else time.monotonic()

    @property
    def size(self) -> int:
        """Of the reply, in bytes."""
        return len(self.future.result())

    def reply(self) -> M:
        """Waits for it. Raises PeerError."""
        try:
            reply = read_reply(self.future.result(), self._kind)
        except TimeoutError:
            raise PeerError("timeout", "it did not answer in time") from None
        except ConnectionError as error:
            advice = ". It must be running `kith serve`" if str(error).startswith("nothing answers") else ""
            raise PeerError("unreachable", f"{error}{advice}") from None
        except InvalidError as error:
            raise PeerError.invalid(error) from None
        finally:
            self._settled()
        if isinstance(reply, Failure):
            state, kind, why = _FAILURES[reply.code]
            raise PeerError(state, why, kind, reply)
        return reply


class Dialler:
    """Owns the transport, which takes a second to import and so is not started until a peer is needed."""

    def __init__(self, keyring: Keyring, book: TrustBook) -> None:
        self._keyring, self._book = keyring, book
        self.presence = Presence(book, lambda: self._transport.sightings() if self._transport else {})
        self._transport: Transport | None = None
        self._starting = threading.Lock()

    def transport(self) -> "Transport":
        with self._starting:
            if not self._transport:
                from kith.peers.transport.bridge import Transport

                self._transport = Transport(self._keyring.identity.seed)
            return self._transport

    def call(
        self, peer: Peer, message: Message, kind: type[M], seconds: float, patience: float | None = None
    ) -> Call[M]:
        """Send a request, without waiting for its reply of type `kind`.

        With `patience`, as `presence` reckons it, a peer that gives no sign of life is given up after that long.
        """
        if tells_an_interest(message) and not isinstance(message, Ask):  # a search is logged once for all its stores
            remote = self._book.held.with_id(getattr(message, "store", b""))
            self._book.query_log.add([remote.name if remote else peer.name], message)
        future = self.transport().request(peer.key, peer.addresses, write_message(message), seconds, patience)
        return Call(future, kind, self.presence.save)

    def routes(self) -> dict[bytes, str]:
        """For each peer to which a connection is open, whether it is direct or relayed."""
        return self._transport.routes() if self._transport else {}

    def hang_up(self) -> None:
        """Every request fails from now until `close`."""
        if self._transport:
            self._transport.close()

    def close(self) -> None:
        self.hang_up()
        self._transport = None
