"""A default port that is taken gives way to another."""

import socket

from kith.home.config import ServeConfig
from kith.peers.server import ports


def test_the_default_gives_way_even_if_the_settings_spell_out_only_its_ipv4_address(node, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        default = f"/ip4/127.0.0.1/tcp/{taken.getsockname()[1]}"
        monkeypatch.setattr(ports, "DEFAULT_LISTEN", (default, "/ip6/::1/tcp/0"))
        (reserved,) = ports.reserve_ports(node.parts.network, ServeConfig(listen=(default,)))
        with reserved:
            assert reserved.getsockname() != taken.getsockname()
