"""Makes this node reachable: listens, keeps its signed contact current, and tells its friends when that changes."""

import contextlib
import logging
import threading
import time
from typing import TYPE_CHECKING

from kith.errors import KithError
from kith.home.config import ServeConfig
from kith.peers.addresses import dialable, is_loopback, require_address
from kith.peers.client.greeting import friends_with_addresses, greet
from kith.peers.network import Network
from kith.peers.server import ports
from kith.peers.server.answering import Answerer

if TYPE_CHECKING:
    from kith.peers.transport.lan import Lan

_GREETING_SECONDS = 5
_POLL_SECONDS = 0.2  # less than it takes anyone to use a new ticket
SLEPT_SECONDS = 8  # between two calls of `refresh`, by the wall clock: the monotonic one stops during sleep

log = logging.getLogger("kith.hosting")


class Hosting:
    """A port that others could reach stays shut until there is a friend, a ticket or a relay."""

    def __init__(self, network: Network, config: ServeConfig) -> None:
        self._network, self._config = network, config
        self._relays = [require_address(each, with_key=True) for each in config.relays]
        ports.contact_addresses(config, [])  # refuses a bad address before any port is taken
        self._ports = ports.reserve_ports(network, config)
        self._bound = [ports.address_of(port) for port in self._ports]
        self.answerer = Answerer(network)
        self.is_open = False
        self.addresses: list[str] = []
        self._lan: Lan | None = None
        self._local: list[str] = []
        self._refreshed_at = time.time()
        self._ungreeted: set[bytes] = set()
        self._closing, self._changing = threading.Event(), threading.RLock()
        self.refresh()
        private = all(is_loopback(address.host) for address in self._bound)
        if private or self._relays or config.be_relay or ports.expects_callers(network):
            self._open()
        else:
            log.debug("The peer port stays shut until there is a friend or a ticket")
            threading.Thread(target=self._open_when_needed, name="peer port", daemon=True).start()

    def relays(self) -> dict[str, str]:
        """For each relay, why it is not in use; empty if it is."""
        in_use = self._network.dialler.transport().relays() if self._relays else {}
        return {str(address): why for address, why in in_use.items()}

    def refresh(self) -> bool:
        """Call this every second. If the machine has slept or has new addresses, connects anew and returns True."""
        self._network.dialler.presence.save()
        slept = time.time() - self._refreshed_at > SLEPT_SECONDS
        self._refreshed_at = time.time()
        local = dialable(self._bound)
        with self._changing:
            if local == self._local and not slept:
                return False
            addresses = ports.contact_addresses(self._config, local)
            self._network.book.own.contact(self._network.identity, addresses)
            self._local, self.addresses = local, addresses  # only now, so that a failed write is tried again
            log.debug("Friends are given %s", " ".join(addresses))
            if self.is_open:
                self._network.dialler.transport().reconnect()
            self._announce_nearby()
        return True

    def greet(self) -> None:
        """Give every friend this node's addresses."""
        friends = friends_with_addresses(self._network)
        self._ungreeted = {peer.key for peer in friends} - greet(self._network, friends, _GREETING_SECONDS)

    def greet_missing(self) -> bool:
        """Greet again the friends who did not answer or are asleep, so that no search has to wait for them.

        Returns whether any has now heard this node's addresses for the first time.
        """
        presence = self._network.dialler.presence
        friends = friends_with_addresses(self._network)
        missing = [peer for peer in friends if peer.key in self._ungreeted or presence.of(peer.key).asleep]
        found = self._ungreeted & greet(self._network, missing, _GREETING_SECONDS)
        self._ungreeted -= found
        return bool(found)

    def close(self) -> None:
        self._closing.set()
        with self._changing:
            self._leave_lan()
            for port in self._ports:
                port.close()

    def _open_when_needed(self) -> None:
        while not self.is_open and not self._closing.wait(_POLL_SECONDS):
            try:
                if ports.expects_callers(self._network):
                    self._open()
            except KithError as error:
                log.warning("%s", error)
                self._closing.wait(10)

    def _open(self) -> None:
        with self._changing:
            if self._closing.is_set():
                return
            # Callers wait in the system's queue while the transport is imported.
            listeners = [ports.open_port(port) for port in self._ports]
            self._network.dialler.transport().serve(self.answerer, listeners, self._relays, self._config.be_relay)
            self.is_open = True
            log.debug("Listening for peers at %s", " ".join(map(str, self._bound)))
            self._announce_nearby()

    def _announce_nearby(self) -> None:
        if self._config.lan and self.is_open:
            from kith.peers.transport.lan import Lan

            self._leave_lan()
            try:
                self._lan = Lan(self._network.identity.key, self._local, self._heard)
            except OSError as error:  # an interface may have gone again, and friends must be greeted all the same
                log.warning("Friends cannot be found by mDNS until the network changes: %s", error.strerror)

    def _leave_lan(self) -> None:
        if self._lan:
            self._lan.close()
        self._lan = None

    def _heard(self, key: bytes, addresses: list[str]) -> None:
        with contextlib.suppress(KithError):
            self._network.book.people.set_nearby(key, addresses)
