"""Tickets as people handle them."""

import numpy as np
import pytest

from kith.errors import BadInputError, NotFoundError, RefusedError
from kith_protocol.errors import InvalidError
from kith_protocol.tickets import read_ticket


def test_each_person_named_gets_a_ticket_of_their_own(homes, alice):
    shared = alice.json("share", "notes", "--to", "bob", "--to", "carol")
    assert list(shared["tickets"]) == ["bob", "carol"]
    for name, ticket in shared["tickets"].items():
        assert homes(name).node.join(ticket).stores[0].state == "joined"
    assert [(each.name, each.state) for each in alice.node.grants().stores[0].readers] == [
        ("bob", "granted"),
        ("carol", "granted"),
    ]


def test_one_persons_ticket_is_given_in_both_forms(alice):
    shared = alice.node.share(["notes"], "bob")
    assert shared.tickets == {"bob": shared.ticket}


def test_a_request_that_cannot_suit_everyone_invites_nobody(alice):
    with pytest.raises(BadInputError, match="one person"):
        alice.node.share(["notes"], ["bob", "carol"], key=alice.node.id().id)
    with pytest.raises(BadInputError, match="cannot name a peer"):
        alice.node.share(["notes"], ["bob", "no/name"])
    assert alice.node.grants().stores == []


def test_a_ticket_for_one_store_fits_300_characters(homes):
    home = homes("alice")
    home.node.put("/a.md", "x", store="recipes")
    addresses = ["/ip4/192.0.2.7/tcp/7701", "/ip6/2001:db8::7/tcp/7701", "/ip4/127.0.0.1/tcp/7701", "/ip6/::1/tcp/7701"]
    home.node.parts.book.own.contact(home.node.parts.identity, addresses)
    ticket = home.node.share(["recipes"], "bob", depth=1, mirror=True).ticket
    assert len(ticket) <= 300
    assert list(read_ticket(ticket).origins[0].addresses) == addresses[:2]


def wrapped(text, width, joint):
    return joint.join(text[at : at + width] for at in range(0, len(text), width))


@pytest.mark.parametrize(
    "paste",
    [
        lambda ticket: f"Hi Bob,\n\nhere is the kith: ticket.\n\n{wrapped(ticket, 72, chr(10))}\n\nBest\nAlice",
        lambda ticket: "On Monday, Alice wrote:\r\n> > " + wrapped(ticket, 60, "\r\n> > ") + "\r\n> > \r\nThanks",
        lambda ticket: wrapped(ticket, 75, "=\r\n"),
        lambda ticket: f"`{wrapped(ticket, 30, chr(0x200B))}` enjoy",
        lambda ticket: "K" + ticket[1:].replace("--", "—").replace("_", "\\_"),
        lambda ticket: f"{ticket}\n\n> {ticket}",
    ],
    ids=["amid a mail", "quoted twice", "quoted-printable", "in a chat", "autocorrected", "twice"],
)
def test_a_ticket_survives_what_mail_and_chats_do(alice, paste):
    ticket = alice.node.share(["notes", "diary"], "bob").ticket
    assert read_ticket(paste(ticket)) == read_ticket(ticket)


def test_a_changed_character_or_a_second_ticket_is_named(homes, alice):
    first, second = alice.node.share(["notes"], ["bob", "carol"]).tickets.values()
    for at in range(5, len(first) - 1):
        with pytest.raises(InvalidError):
            read_ticket(first[:at] + ("B" if first[at] == "A" else "A") + first[at + 1 :])
    with pytest.raises(BadInputError, match="several tickets"):
        homes("bob").node.join(f"bob: {first}\ncarol: {second}")


def test_an_unused_ticket_is_shown_again_and_a_used_one_is_not(homes, alice):
    ticket = alice.node.share(["notes", "diary"], "bob").ticket
    (listed,) = alice.json("ticket", "list")["tickets"]
    assert (listed["to"], listed["stores"], listed["ticket"]) == ("bob", ["notes", "diary"], None)
    assert alice.run("ticket", "show", "bob").stdout.decode().strip() == ticket
    homes("bob").node.join(alice.node.show_ticket(listed["id"]).ticket)
    with pytest.raises(NotFoundError, match="no unused ticket"):
        alice.node.show_ticket("bob")


def test_voiding_a_ticket_leaves_that_persons_access_and_other_tickets(homes, alice, bob):
    first, second = (alice.node.share(["notes"], "bob").ticket for _ in "12")
    with pytest.raises(BadInputError, match="several tickets"):
        alice.node.void_ticket("bob")
    alice.node.void_ticket(alice.node.list_tickets().tickets[0].id)
    with pytest.raises(RefusedError):
        homes("thief").node.join(first)
    assert bob.node.search("tea", peers=True).citations
    assert homes("laptop").node.join(second).stores[0].state == "joined"


def test_an_introducer_voids_a_ticket_at_its_origin(homes, bob):
    ticket = bob.node.share(["alice/notes"], "carol").ticket
    assert not bob.node.void_ticket("carol").pending
    with pytest.raises(RefusedError):
        homes("carol").node.join(ticket)


def test_the_qr_code_that_is_drawn_reads_as_the_ticket(alice):
    zxing = pytest.importorskip("zxingcpp")
    done = alice.run("share", "notes", "--to", "bob", "--qr")
    lines = [line for line in done.stderr.decode().splitlines() if line.startswith(("█", "▀"))]
    rows = [[255 * (each in light) for each in line] for line in lines for light in ("█▀", "█▄")]
    picture = np.kron(np.array(rows, np.uint8), np.ones((6, 6), np.uint8))
    assert zxing.read_barcode(picture).text == done.stdout.decode().strip()
