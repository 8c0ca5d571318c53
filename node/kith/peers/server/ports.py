"""The ports at which peers call. Each is reserved at start, so tickets can name it, and opened only when needed."""

import contextlib
import errno
import socket

from kith.access import admission, rules
from kith.errors import BadInputError, ConflictError, KithError, UnavailableError
from kith.home.config import DEFAULT_LISTEN, ServeConfig
from kith.home.system.sockets import allow_reuse
from kith.peers.addresses import Address, require_address
from kith.peers.network import Network
from kith.support.times import now_ms
from kith_protocol.keys import node_id

_MOST_DIRECT_ADDRESSES = 12  # which leaves a contact room for relays


def expects_callers(network: Network) -> bool:
    """Whether there is a friend, or a ticket that someone may yet bring."""
    book = network.book
    with book.reading():
        if any(admission.standing(book, network.identity, key) == "friend" for key in book.people.everyone()):
            return True
        if any(each.key is None and now_ms() < each.lapses for each in book.kept.tenants()):
            return True
        return any(not each.redeemed and rules.may_be_redeemed(each.invite) for each in book.issued.invitations())


def reserve_ports(network: Network, config: ServeConfig) -> list[socket.socket]:
    if not config.listen:
        raise BadInputError("There is no address to listen on. Give one with --listen.")
    by_default = tuple(config.listen) in (DEFAULT_LISTEN, DEFAULT_LISTEN[:1])  # with IPv6 or without
    reserved = []
    for address in map(require_address, config.listen):
        try:
            reserved.append(_reserve_any(network, address) if by_default or not address.port else reserve(address))
        except UnavailableError:
            if not (by_default and address.is_ipv6):  # many machines have no IPv6
                raise
    return reserved


def contact_addresses(config: ServeConfig, local: list[str]) -> list[str]:
    """What friends are given: the announced addresses or else the local ones, and a way through each relay."""
    announced = [str(require_address(each)) for each in config.announce]
    relays = (require_address(each, with_key=True) for each in config.relays)
    circuits = [f"{relay}/p2p/{node_id(relay.key)}/p2p-circuit" for relay in relays if relay.key]
    return [*(announced or local)[:_MOST_DIRECT_ADDRESSES], *circuits]


def planned_address(network: Network, address: Address) -> Address:
    """Where a node that has never served will listen. If any port will do, one is chosen now and remembered."""
    if address.port:
        return address
    with _reserve_any(network, address) as port:
        return address_of(port)


def reserve(address: Address) -> socket.socket:
    """Bound, but not listening: the system refuses whoever calls, and no other program can take the port."""
    try:
        with contextlib.ExitStack() as on_failure:
            port = on_failure.enter_context(socket.socket(socket.AF_INET6 if address.is_ipv6 else socket.AF_INET))
            if address.is_ipv6:
                port.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            allow_reuse(port, True)
            port.bind((address.host, address.port))
            allow_reuse(port, False)
            on_failure.pop_all()
            return port
    except OSError as error:
        raise _cannot_listen(address, error) from error


def open_port(port: socket.socket) -> socket.socket:
    try:
        allow_reuse(port, True)
        port.listen()
    except OSError as error:
        raise _cannot_listen(address_of(port), error) from error
    return port


def address_of(port: socket.socket) -> Address:
    return Address(*port.getsockname()[:2])


def _reserve_any(network: Network, address: Address) -> socket.socket:
    """Where any port will do, the last one is tried before a new one: friends know that one."""
    last = network.book.own.last_port(address.host)
    for number in (address.port or last, last):
        with contextlib.suppress(ConflictError):
            port = reserve(Address(address.host, number))
            break
    else:
        port = reserve(Address(address.host, 0))
    network.book.own.remember_port(address.host, address_of(port).port)
    return port


def _cannot_listen(address: Address, error: OSError) -> KithError:
    kind = ConflictError if error.errno == errno.EADDRINUSE else UnavailableError
    return kind(f"kith cannot listen on {address} ({error.strerror}). Choose another with --listen.")
