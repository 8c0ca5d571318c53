import os

import pytest
from msgspec import structs

from kith.access import admission, inviting, rules
from kith.errors import RefusedError
from kith.peers.client import joining
from kith_protocol.cid import digest
from kith_protocol.grants import Rights
from kith_protocol.tickets import Offer, read_ticket, write_ticket
from tests.homes import paths, states

DAY = 86_400_000


def state(home, store="alice/notes"):
    return states(home.node.search("tea", stores=[store], peers=True))[store]


def later(monkeypatch, days):
    for module in (admission, rules, joining):
        monkeypatch.setattr(module, "now_ms", lambda now=module.now_ms: now() + days * DAY)


def test_revoking_cascades_on_open_connections_but_spares_an_independent_grant(homes, alice, bob):
    carol, dave, late = homes("carol"), homes("dave"), homes("late")
    bob.introduce("alice/notes", carol, depth=1)
    carol.introduce("alice/notes", dave)
    unused = bob.node.share(["alice/notes"], "late").ticket
    assert [each.name for each in dave.node.search("tea", peers=True).citations[0].provenance.via] == ["bob", "carol"]
    alice.introduce("notes", carol)
    assert alice.node.revoke("notes", "bob").cut_off == ["bob", "dave"]
    assert [state(home) for home in (bob, carol, dave)] == ["refused", "ok", "refused"]
    assert carol.node.search("tea", peers=True).citations[0].provenance.via == ()
    with pytest.raises(RefusedError):
        late.node.join(unused)


def test_an_introducer_revokes_its_own_introductions_even_while_the_origin_is_away(homes, alice, bob):
    carol, late = homes("carol"), homes("late")
    bob.introduce("alice/notes", carol)
    unused = bob.node.share(["alice/notes"], "late").ticket
    alice.stop()
    assert bob.node.unshare("alice/notes").pending
    alice.host()
    bob.node.sync()
    assert (state(bob), state(carol)) == ("ok", "refused")
    with pytest.raises(RefusedError):
        late.node.join(unused)


@pytest.mark.parametrize(
    "rights", [Rights(1, False, 1), Rights(0, True, 1), Rights(0, False, None), Rights(0, False, 99 * DAY)]
)
def test_a_hand_made_invite_that_exceeds_its_issuers_rights_is_refused(homes, alice, rights):
    middle, secret = homes("middle"), os.urandom(32)
    alice.introduce("notes", middle, depth=1, expires="30d")
    honest = read_ticket(middle.node.share(["alice/notes"], "carol").ticket)
    invite = honest.offers[0].verified()
    wider = structs.replace(rights, expires=rights.expires and invite.rights.expires - 1 + rights.expires)
    forged = middle.node.parts.identity.sign(structs.replace(invite, rights=wider, lock=digest(secret)))
    carol = homes("carol")
    with pytest.raises(RefusedError):
        carol.node.join(write_ticket(structs.replace(honest, offers=(Offer(forged, secret),))))
    assert carol.node.join(write_ticket(honest)).stores[0].state == "joined"


def test_share_itself_refuses_to_widen_rights(homes, alice):
    middle = homes("middle")
    alice.introduce("notes", middle, depth=1, expires="1d")
    for wider in ({"depth": 1}, {"mirror": True}, {"expires": "2d"}):
        with pytest.raises(RefusedError):
            middle.node.share(["alice/notes"], "carol", **wider)


def test_the_origin_holds_a_ticket_to_its_one_use_its_key_and_its_week(homes, alice, monkeypatch):
    first, second = homes("first"), homes("second")
    monkeypatch.setattr(joining, "usable_ticket", lambda key, text: read_ticket(text))  # as a dishonest client would
    ticket = alice.node.share(["notes"], "first").ticket
    assert first.node.join(ticket) == first.node.join(ticket)
    bound = alice.node.share(["notes"], "first", key=first.node.id().id).ticket
    monkeypatch.setattr(inviting, "now_ms", lambda now=inviting.now_ms: now() - 7 * DAY)
    for refused in (ticket, bound, alice.node.share(["notes"], "second").ticket):
        with pytest.raises(RefusedError):
            second.node.join(refused)


def test_expiry_ends_access_and_deletes_the_mirror_unasked(homes, alice, monkeypatch):
    friend = homes("friend")
    alice.introduce("notes", friend, expires="2d", mirror=True)
    friend.node.mirror("alice/notes")
    later(monkeypatch, 3)
    assert friend.node.search("tea").citations == []
    assert not list(friend.path.glob("mirrors/[!.]*"))
    assert state(friend) == "refused"


def test_one_ticket_carries_stores_of_several_origins_and_waits_for_one_that_is_away(homes, alice, bob):
    bob.host().node.put("/b.md", "bob's tea", store="own")
    ticket, carol = bob.node.share(["own", "alice/notes"], "carol").ticket, homes("carol")
    alice.stop()
    assert [(each.store, each.state) for each in carol.node.join(ticket).stores] == [
        ("bob/own", "joined"),
        ("alice/notes", "pending"),
    ]
    alice.host()
    assert states(carol.node.search("tea", peers=True)) == {"alice/notes": "ok", "bob/own": "ok"}


@pytest.mark.parametrize("ending", ["unshare", "block", "remove peer", "remove store"])
def test_every_way_of_ending_access_ends_it(alice, bob, ending):
    {
        "unshare": lambda: alice.node.unshare("notes"),
        "block": lambda: alice.node.update_peer("bob", blocked=True),
        "remove peer": lambda: alice.node.remove_peer("bob"),
        "remove store": lambda: (alice.node.remove_store("notes"), alice.node.put("/a.md", "tea", store="notes")),
    }[ending]()
    assert state(bob) == "refused"
    assert alice.node.grants().stores == []
    if ending == "block":
        with pytest.raises(RefusedError):
            alice.introduce("notes", bob)


def test_leaving_tells_the_origin_and_cuts_off_ones_introductions(homes, alice, bob):
    carol = homes("carol")
    bob.introduce("alice/notes", carol)
    assert not bob.node.leave("alice/notes").pending
    assert bob.node.list_stores().stores == alice.node.grants().stores == []
    assert state(carol) == "refused"


@pytest.mark.parametrize("claimed", ["alice", "Alice", "a1ice", "аlice", "ali-ce", "you", "alice\x1b[2J\n1. x"])
def test_a_newcomer_never_takes_a_known_name_or_a_look_alike(homes, bob, claimed):
    newcomer = homes("newcomer")
    newcomer.node.parts.book.own.rename(claimed)  # unchecked, as a dishonest node would
    newcomer.host().node.put("/a.md", "x", store="notes")
    name = newcomer.introduce("notes", bob).stores[0].origin.name
    assert name.isprintable()
    assert "\x1b" in claimed or name.endswith(newcomer.node.parts.identity.key.hex()[:6])
    assert paths(bob.node.search("steep", stores=["alice/notes"])) == ["/docs/tea.md"]


def test_a_changed_address_needs_no_new_ticket(alice, bob):
    bob.host().node.put("/a.md", "x")
    bob.hosting.greet()
    alice.stop()
    alice.host(listen=("/ip4/127.0.0.2/tcp/0",))
    assert state(bob) == "unreachable"
    alice.hosting.greet()
    assert state(bob) == "ok"
