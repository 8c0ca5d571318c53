"""Makes this node reachable: listens, keeps its signed contact current, and tells its friends when that changes."""

import contextlib
import socket
from typing import TYPE_CHECKING

from kith.errors import BadInputError, ConflictError, KithError
from kith.home.config import DEFAULT_LISTEN, ServeConfig
from kith.peers.addresses import Address, dialable, require_address
from kith.peers.calls import PeerError
from kith.peers.network import Network
from kith.peers.server.answering import Answerer
from kith.peers.transport.bridge import bind
from kith_protocol.errors import InvalidError
from kith_protocol.keys import node_id
from kith_protocol.messages import Hello

if TYPE_CHECKING:
    from kith.peers.transport.lan import Lan


class Hosting:
    def __init__(self, network: Network, config: ServeConfig) -> None:
        self._network, self._config = network, config
        self._relays = [require_address(each, with_key=True) for each in config.relays]
        self._announced = [str(require_address(each)) for each in config.announce]
        if not config.listen:
            raise BadInputError("There is no address to listen on. Give one with --listen.")
        listeners = [self._listen(require_address(each)) for each in config.listen]
        self._bound = [Address(*listener.getsockname()[:2]) for listener in listeners]
        self.answerer = Answerer(network)
        self._lan: Lan | None = None
        self._local: list[str] = []
        self.addresses: list[str] = []
        network.dialler.transport().serve(self.answerer, listeners, self._relays, config.be_relay)
        self.refresh()

    def relays(self) -> dict[str, str]:
        """For each relay, why it is not in use; empty if it is."""
        return {
            str(address): why for address, why in list(self._network.dialler.transport().switchboard.reserved.items())
        }

    def refresh(self) -> bool:
        """Notice a change of the machine's addresses, and say whether there was one."""
        local = dialable(self._bound)
        if local == self._local:
            return False
        circuits = [f"{relay}/p2p/{node_id(relay.key)}/p2p-circuit" for relay in self._relays if relay.key]
        self._local, self.addresses = local, [*(self._announced or local)[:12], *circuits]
        self._network.book.own.contact(self._network.identity, self.addresses)
        if self._config.lan:
            from kith.peers.transport.lan import Lan

            self.close()
            self._lan = Lan(self._network.identity.key, local, self._heard)
        return True

    def greet(self) -> None:
        """Swap contacts with every friend that can be reached, so that a changed address needs no new ticket."""
        network = self._network
        known = [peer for peer in network.book.people.everyone().values() if peer.addresses]
        friends = [peer for peer in known if self.answerer.standing(peer.key) == "friend"]
        for call in [network.dialler.call(peer, Hello(network.contact()), Hello, 5) for peer in friends]:
            with contextlib.suppress(PeerError, InvalidError):
                network.book.people.learn_contact(call.reply().contact)

    def close(self) -> None:
        if self._lan:
            self._lan.close()
        self._lan = None

    def _listen(self, address: Address) -> socket.socket:
        """Where any port will do, the last one is tried first: friends know that one."""
        any_port = not address.port or self._config.listen == DEFAULT_LISTEN
        last = self._network.book.own.last_port(address.host)
        *preferred, fallback = [address.port or last, last, 0] if any_port else [address.port]
        for port in preferred:
            with contextlib.suppress(ConflictError):
                listener = bind(Address(address.host, port))
                break
        else:
            listener = bind(Address(address.host, fallback))
        self._network.book.own.remember_port(address.host, listener.getsockname()[1])
        return listener

    def _heard(self, key: bytes, addresses: list[str]) -> None:
        with contextlib.suppress(KithError):
            self._network.book.people.set_nearby(key, addresses)
