"""Tickets as people handle them."""

import pytest

from kith.errors import BadInputError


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
