"""Requests to peers, and what can go wrong with one. The transport starts on first use."""

import threading
from concurrent.futures import Future
from typing import TYPE_CHECKING, Generic, TypeVar

from kith.access.book.people import Peer
from kith.errors import BadInputError, KithError, NotFoundError, RefusedError, UnavailableError
from kith.home.key import Keyring
from kith.search.results import StoreState
from kith_protocol.errors import InvalidError
from kith_protocol.messages import Failure, Message, read_reply, write_message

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
        self.state = state
        self._kind = kind

    @classmethod
    def invalid(cls, error: InvalidError) -> "PeerError":
        return cls("invalid", f"its answer was not accepted, since {error}", RefusedError)

    def about(self, name: str) -> KithError:
        """As an error for the user, about the peer or store of this name."""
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
        """Waits for it. Raises PeerError."""
        try:
            reply = read_reply(self._future.result(), self._kind)
        except TimeoutError:
            raise PeerError("timeout", "it did not answer in time") from None
        except ConnectionError as error:
            raise PeerError("unreachable", f"{error}; it must be running `kith serve`") from None
        except InvalidError as error:
            raise PeerError.invalid(error) from None
        if isinstance(reply, Failure):
            state, kind, why = _FAILURES[reply.code]
            raise PeerError(state, why, kind)
        return reply


class Dialler:
    """Owns the transport, which takes a second to import and so is not started until a peer is needed."""

    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring
        self._transport: Transport | None = None
        self._starting = threading.Lock()

    def transport(self) -> "Transport":
        with self._starting:
            if not self._transport:
                from kith.peers.transport.bridge import Transport

                self._transport = Transport(self._keyring.identity.seed)
            return self._transport

    def call(self, peer: Peer, message: Message, kind: type[M], seconds: float) -> Call[M]:
        """Send a request, without waiting for its reply of type `kind`."""
        return Call(self.transport().request(peer.key, peer.addresses, write_message(message), seconds), kind)

    def routes(self) -> dict[bytes, str]:
        """For each peer to which a connection is open, whether it is direct or relayed."""
        return self._transport.switchboard.routes() if self._transport else {}

    def close(self) -> None:
        if self._transport:
            self._transport.close()
        self._transport = None
