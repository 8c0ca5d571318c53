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


def test_a_ticket_works_that_was_made_before_a_node_first_served_at_any_port(homes):
    alice, bob = homes("alice"), homes("bob")
    alice.node.put("/tea.md", "Steep it.")
    ticket = alice.node.share(["default"], "bob").ticket
    alice.host()
    assert [each.state for each in bob.node.join(ticket).stores] == ["joined"]


def test_a_ticket_that_is_made_before_the_first_serve_names_the_relays_in_the_settings(homes):
    relay, alice, bob = homes("relay").host().node.id().addresses[0], homes("alice"), homes("bob")
    with open(alice.path / "config.toml", "a") as settings:
        settings.write(f'relays = ["{relay}"]\n')
    alice.stop()
    alice.node.put("/tea.md", "Steep it.")
    bob.node.join(alice.node.share(["default"], "bob").ticket)
    assert f"{relay}/p2p-circuit" in bob.node.parts.book.people.require("alice").addresses
