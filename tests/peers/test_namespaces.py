"""NAT and mDNS, in network namespaces that each test makes. None of them has a route to anything real."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.homes import wait_for

HOME_ROUTER = """
table ip nat { chain out { type nat hook postrouting priority 100; oifname "wan" masquerade; }; }
table ip filter {
    chain in { type filter hook input priority 0; iifname "wan" ct state new drop; }
    chain across { type filter hook forward priority 0; iifname "wan" ct state new drop; }
}
"""


class Net:
    def __init__(self):
        self.tag, self.made = f"kith{os.urandom(3).hex()}", []

    def inside(self, name):
        return ["ip", "netns", "exec", f"{self.tag}-{name}"]

    def run(self, name, command, **options):
        subprocess.run([*self.inside(name), *command.split()], check=True, **options)

    def add(self, name):
        subprocess.run(["ip", "netns", "add", f"{self.tag}-{name}"], check=True, capture_output=True)
        self.made.append(name)
        self.run(name, "ip link set lo up")

    def switch(self, name):
        self.add(name)
        self.run(name, "ip link add switch type bridge")
        self.run(name, "ip link set switch up")

    def plug(self, name, device, address, switch):
        if name not in self.made:
            self.add(name)
        self.run(name, f"ip link add {device} type veth peer name to-{name} netns {self.tag}-{switch}")
        self.run(name, f"ip addr add {address}/24 dev {device}")
        self.run(name, f"ip link set {device} up")
        self.run(switch, f"ip link set to-{name} master switch up")

    def behind_nat(self, name, public):
        router, lan = f"r{name}", f"l{name}"
        self.switch(lan)
        self.plug(router, "wan", public, "internet")
        self.plug(router, "lan", "192.168.1.1", lan)
        self.plug(name, "eth", f"192.168.1.{public.rpartition('.')[2]}", lan)
        self.run(name, "ip route add default via 192.168.1.1")
        self.run(router, "tee /proc/sys/net/ipv4/ip_forward", input=b"1", stdout=subprocess.DEVNULL)
        self.run(router, "nft -f -", input=HOME_ROUTER.encode())


@pytest.fixture
def net():
    if not (shutil.which("ip") and shutil.which("nft")):
        pytest.skip("needs iproute2 and nftables")
    net = Net()
    try:
        try:
            net.switch("internet")
        except subprocess.CalledProcessError:
            pytest.skip("network namespaces are not allowed here")
        yield net
    finally:
        for name in net.made:
            subprocess.run(["ip", "netns", "delete", f"{net.tag}-{name}"], check=True)


def answers(home, store):
    return home.json("search", "tea", "-s", store, "--timeout", "4")["stores"][0]["state"] == "ok"


def routes(home):
    script = "import sys, urllib.request as u; print(u.build_opener(u.ProxyHandler({})).open(u.Request(sys.argv[1], headers={'Authorization': sys.argv[2]})).read().decode())"
    command = [*home.prefix, sys.executable, "-c", script, f"{home.url}/v1/peers", f"Bearer {home.node.token()}"]
    return subprocess.check_output(command).decode()


def test_nodes_behind_two_nats_search_each_other_through_a_relay_and_then_directly(net, homes):
    net.plug("relay", "eth", "198.51.100.1", "internet")
    relay = homes("relay", prefix=net.inside("relay")).serve("--listen", "/ip4/198.51.100.1/tcp/7701", "--be-relay")
    relay.node.put("/a.md", "x")
    nodes = {}
    for name, number in (("a", 2), ("b", 3)):
        net.behind_nat(name, f"198.51.100.{number}")
        nodes[name] = home = homes(name, prefix=net.inside(name))
        home.node.put("/tea.md", f"tea from {name}")
        home.run("join", relay.node.share(["default"], name).ticket)
        home.serve("--listen", f"/ip4/192.168.1.{number}/tcp/7701", "--relay", relay.ready["addresses"][0])
        wait_for(lambda home=home: b"through its relay" in home.run("doctor").stdout)
    a, b = nodes.values()
    for origin, friend, name in ((a, b, "b"), (b, a, "a")):
        assert friend.json("join", origin.node.share(["default"], name).ticket)["stores"][0]["state"] == "joined"
    assert answers(a, "b/default")
    assert answers(b, "a/default")
    for home in (a, b):
        wait_for(lambda home=home: '"relayed"' not in routes(home))
    relay.stop()
    assert answers(a, "b/default")
    assert answers(b, "a/default")


def test_mdns_finds_a_peer_whose_address_changed(net, homes):
    for name, number in (("a", 2), ("b", 3)):
        net.plug(name, "eth", f"192.168.7.{number}", "internet")
    a, b = (homes(name, prefix=net.inside(name)) for name in "ab")
    a.node.put("/tea.md", "tea")
    a.serve("--listen", "/ip4/0.0.0.0/tcp/7701")
    b.run("join", a.node.share(["default"], "b").ticket)
    a.stop()
    net.run("a", "ip addr flush dev eth")
    net.run("a", "ip addr add 192.168.7.9/24 dev eth")
    a.serve("--listen", "/ip4/0.0.0.0/tcp/7702", "--lan")
    assert not answers(b, "a/default")
    # It announces a dead address, so that no greeting can tell it of the change.
    b.serve("--listen", "/ip4/0.0.0.0/tcp/7703", "--announce", "/ip4/127.0.0.1/tcp/0", "--lan")
    wait_for(lambda: answers(b, "a/default"))


def listening(net, name):
    """The TCP ports that are open to others in a namespace, by the table that lists them."""
    found = set()
    for table in ("tcp", "tcp6"):
        rows = subprocess.check_output([*net.inside(name), "cat", f"/proc/net/{table}"], text=True).splitlines()[1:]
        local = (row.split()[1].split(":") for row in rows if row.split()[3] == "0A")
        found |= {(table, int(port, 16)) for host, port in local if not int(host, 16)}
    return found


def test_by_default_the_peer_port_opens_only_with_a_ticket_and_on_ipv6_too(net, homes):
    for name, number in (("a", 2), ("b", 3)):
        net.plug(name, "eth", f"192.168.7.{number}", "internet")
        net.run(name, f"ip addr add fd07::{number}/64 dev eth nodad")
    a, b = (homes(name, prefix=net.inside(name)) for name in "ab")
    (a.path / "config.toml").write_text('model = "none"\n')
    a.run("put", "/tea.md", "tea")
    a.serve()
    assert listening(net, "a") == set()
    assert b"stays shut" in a.run("doctor").stdout
    ticket = a.json("share", "default", "--to", "b")["ticket"]
    wait_for(lambda: listening(net, "a") == {("tcp", 7701), ("tcp6", 7701)})
    net.run("b", "ip -4 addr flush dev eth")
    assert b.json("join", ticket)["stores"][0]["state"] == "joined"
    assert answers(b, "a/default")
