"""After sleep, or a change of network, a daemon finds its friends again. Each daemon is a process of its own."""

import time

from kith.peers.server.hosting import SLEPT_SECONDS
from tests.homes import paths, wait_for
from tests.peers.keeping import lease
from tests.peers.test_namespaces import answers, net  # noqa: F401
from tests.systems import freeze, thaw


def move(net, name, address):  # noqa: F811
    net.run(name, "ip addr flush dev eth")
    net.run(name, f"ip addr add {address}/24 dev eth")


def is_known_at(home, address):
    return any(address in each for peer in home.node.parts.book.people.everyone().values() for each in peer.addresses)


def test_on_waking_the_daemon_syncs_its_mirrors_and_renews_its_leases(homes, alice):
    laptop, keeper = homes("laptop"), homes("keeper").host()
    alice.introduce("notes", laptop, mirror=True)
    laptop.node.mirror("alice/notes")
    laptop.node.put("/a.md", "tea", store="own")
    lease(laptop, keeper, "own")
    alice.node.put("/before.md", "matcha", store="notes")
    laptop.serve()
    wait_for(lambda: paths(laptop.node.search("matcha")) == ["/before.md"])

    freeze(laptop.daemon)
    alice.node.put("/meanwhile.md", "rooibos", store="notes")
    time.sleep(SLEPT_SECONDS + 1)
    (before,) = laptop.node.parts.book.leases.all()
    thaw(laptop.daemon)
    wait_for(lambda: paths(laptop.node.search("rooibos")) == ["/meanwhile.md"])
    wait_for(lambda: laptop.node.parts.book.leases.all()[0].ends > before.ends + SLEPT_SECONDS * 1000)


def test_a_friend_hears_of_a_new_address_even_if_the_network_comes_up_late(net, homes):  # noqa: F811
    for name, number in (("a", 2), ("b", 3)):
        net.plug(name, "eth", f"192.168.7.{number}", "internet")
    a, b = (homes(name, prefix=net.inside(name)) for name in "ab")
    a.node.put("/tea.md", "tea")
    for home in (a, b):
        home.serve("--listen", "/ip4/0.0.0.0/tcp/7701")
    b.run("join", a.node.share(["default"], "b").ticket)
    assert answers(b, "a/default")

    move(net, "a", "192.168.8.2")  # from where no route leads to the friend yet
    wait_for(lambda: [each.reachable for each in a.node.list_peers().peers] == [False])
    net.run("a", "ip route add 192.168.7.0/24 dev eth")
    net.run("b", "ip route add 192.168.8.0/24 dev eth")
    wait_for(lambda: is_known_at(b, "192.168.8.2"))
    assert answers(b, "a/default")  # at the first try, though its daemon kept a connection to the old address


def test_from_another_network_the_daemon_goes_back_to_its_relay_at_once(net, homes):  # noqa: F811
    for name, number in (("relay", 1), ("a", 2)):
        net.plug(name, "eth", f"192.168.7.{number}", "internet")
    relay, a = (homes(name, prefix=net.inside(name)) for name in ("relay", "a"))
    b = homes("b", prefix=net.inside("relay"))
    relay.serve("--listen", "/ip4/192.168.7.1/tcp/7701", "--be-relay")
    for home in (relay, a):
        home.node.put("/tea.md", "tea")
    a.run("join", relay.node.share(["default"], "a").ticket)
    # It announces a dead address, so that only the relay leads to it.
    a.serve(
        "--listen",
        "/ip4/0.0.0.0/tcp/7701",
        "--announce",
        "/ip4/127.0.0.1/tcp/0",
        "--relay",
        relay.ready["addresses"][0],
    )
    wait_for(lambda: b"through its relay" in a.run("doctor").stdout)
    b.run("join", a.node.share(["default"], "b").ticket)

    move(net, "a", "192.168.7.9")
    wait_for(lambda: answers(b, "a/default"), seconds=30)  # a reservation is otherwise renewed once a minute


def test_mdns_follows_a_running_daemon_onto_a_new_interface(net, homes):  # noqa: F811
    net.switch("cafe")
    for name, number in (("a", 2), ("b", 3)):
        net.plug(name, "eth", f"192.168.7.{number}", "internet")
    a, b = (homes(name, prefix=net.inside(name)) for name in "ab")
    a.node.put("/tea.md", "tea")
    for home in (a, b):
        home.serve("--listen", "/ip4/0.0.0.0/tcp/7701", "--lan")
    b.run("join", a.node.share(["default"], "b").ticket)

    for name in "ab":  # both move, so that neither can tell the other
        net.run(name, "ip link delete eth")
    for name, number in (("a", 2), ("b", 3)):
        net.plug(name, "wifi", f"10.9.0.{number}", "cafe")
    wait_for(lambda: is_known_at(b, "10.9.0.2"))
    assert answers(b, "a/default")
