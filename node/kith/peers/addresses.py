"""Multiaddrs, of the two shapes that kith uses: TCP, and TCP to a relay followed by /p2p-circuit."""

import ipaddress
import re
from collections.abc import Iterable

from msgspec import Struct

from kith.errors import BadInputError
from kith_protocol.errors import InvalidError
from kith_protocol.keys import key_of

_ADDRESS = re.compile(
    r"/(ip4|ip6|dns[46]?)/([\w.:-]{1,253})/tcp/(\d{1,5})(?:/p2p/(\w+))?(/p2p-circuit)?(?:/p2p/\w+)?", re.ASCII
)


class Address(Struct, frozen=True):
    host: str
    port: int
    key: bytes | None = None  # of whoever listens there, if the address says
    relayed: bool = False

    @property
    def is_ipv6(self) -> bool:
        return ":" in self.host

    @property
    def kind(self) -> str:
        if self.is_ipv6:
            return "ip6"
        return "ip4" if re.fullmatch(r"[\d.]+", self.host) else "dns"

    def __str__(self) -> str:
        return f"/{self.kind}/{self.host}/tcp/{self.port}"


def parse_address(text: str) -> Address | None:
    """None for any other shape, which a newer kith may have put in its contact."""
    found = _ADDRESS.fullmatch(text.strip())
    if not found or int(found[3]) > 65_535 or (found[5] and not found[4]):
        return None
    try:
        if found[1].startswith("ip") and ipaddress.ip_address(found[2]).version != int(found[1][2]):
            return None
        return Address(found[2], int(found[3]), key_of(found[4]) if found[4] else None, bool(found[5]))
    except (ValueError, InvalidError):
        return None


def require_address(text: str, *, with_key: bool = False) -> Address:
    if (address := parse_address(text)) and (address.key or not with_key):
        return address
    example = "/ip4/192.0.2.7/tcp/7701"
    if with_key:
        example += "/p2p/12D3Koo…, as `kith id` prints it on the relay"
    raise BadInputError(f"{text!r} is not an address that kith can use. Write one such as {example}.")


def dialable(listening: Iterable[Address]) -> list[str]:
    """An address that stands for every interface becomes one for each. Loopback comes last."""
    found = [Address(host, address.port) for address in listening for host in _hosts_of(address)]
    return [str(address) for address in sorted(found, key=lambda address: is_loopback(address.host))]


def _hosts_of(address: Address) -> list[str]:
    if address.host not in ("0.0.0.0", "::"):
        return [address.host]
    import ifaddr

    every = [ip.ip if isinstance(ip.ip, str) else ip.ip[0] for adapter in ifaddr.get_adapters() for ip in adapter.ips]
    alike = [host for host in every if Address(host, 0).is_ipv6 == address.is_ipv6]
    return [host for host in alike if not ipaddress.ip_address(host).is_link_local]


def is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or bool(re.fullmatch(r"127[\d.]+", host))


def reach_of(text: str) -> str:
    """Who can dial an address: `machine`, `network` or `internet`."""
    address = parse_address(text)
    if not address or (is_loopback(address.host) and not address.relayed):
        return "machine"
    if address.relayed or address.kind == "dns":
        return "network" if address.host.endswith(".local") else "internet"
    return "internet" if ipaddress.ip_address(address.host).is_global else "network"
