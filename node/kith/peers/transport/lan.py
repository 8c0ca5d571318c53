"""Finds peers on the local network by libp2p's mDNS. What it hears is only a hint: Noise still checks the key."""

import os
import re
from collections.abc import Callable, Sequence

from zeroconf import Error, ServiceBrowser, ServiceInfo, ServiceStateChange, Zeroconf

from kith.peers.addresses import parse_address
from kith_protocol.keys import node_id

_SERVICE = "_p2p._udp.local."
_RECORD = re.compile(rb"dnsaddr=(/ip4/[\d.]+/tcp/\d+/p2p/\w{52})")


class Lan:
    def __init__(self, key: bytes, addresses: Sequence[str], found: Callable[[bytes, list[str]], None]) -> None:
        own = [each for each in map(parse_address, addresses) if each and str(each).startswith("/ip4")]
        hosts = sorted({address.host for address in own})
        self._found = found
        self._zeroconf = Zeroconf(interfaces=hosts)
        records = [f"dnsaddr={address}/p2p/{node_id(key)}".encode() for address in own]
        name = os.urandom(16).hex()
        service = ServiceInfo(
            _SERVICE,
            f"{name}.{_SERVICE}",
            own[0].port if own else 0,
            properties=b"".join(bytes([len(record)]) + record for record in records),
            server=f"{name}.local.",
            parsed_addresses=hosts,
        )
        self._zeroconf.register_service(service, cooperating_responders=True)
        ServiceBrowser(self._zeroconf, _SERVICE, handlers=[self._heard])

    def close(self) -> None:
        self._zeroconf.close()

    def _heard(self, zeroconf: Zeroconf, service_type: str, name: str, state_change: ServiceStateChange) -> None:
        if state_change is ServiceStateChange.Removed:
            return
        try:
            info = zeroconf.get_service_info(service_type, name)
        except (Error, RuntimeError):  # anyone on the network can send any name; or this node is stopping
            return
        records = _RECORD.findall(info.text)[:4] if info else []
        heard = [address for record in records if (address := parse_address(record.decode()))]
        if heard and heard[0].key:
            self._found(heard[0].key, [str(address) for address in heard])
