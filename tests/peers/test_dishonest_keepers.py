"""What a keeper cannot do, even with a kith that it has changed."""

import os
import time

import pytest
from msgspec import structs

from kith.access import rules
from kith.access.book.kept import Kept
from kith.errors import RefusedError, UnavailableError
from kith_protocol import messages
from kith_protocol.cid import digest
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Grant, Link, verified_path
from kith_protocol.keys import verified
from kith_protocol.leases import Ending, Withdrawal
from kith_protocol.manifest import Head
from kith_protocol.tickets import Offer, read_ticket, write_ticket
from tests.homes import paths
from tests.peers.keeping import lease, readers, search, served, state
from tests.peers.test_asking import tamper

DAY_NS = 86_400 * 10**9


@pytest.fixture
def asleep(alice, keeper, bob):
    """Alice has told her keeper of bob, and has shut her laptop."""
    alice.node.sync()
    alice.stop()


def kept_at(keeper):
    (kept,) = keeper.node.parts.book.kept.all()
    return kept


def test_it_cannot_alter_a_passage(keeper, bob, asleep, monkeypatch):
    def forge(reply):
        return messages.read_reply(messages.write_message(reply).replace(b"three", b"seven"), type(reply))

    tamper(monkeypatch, keeper, messages.Proved | messages.Part | messages.Synced, forge)
    assert (search(bob).citations, state(bob)) == ([], "invalid")
    with pytest.raises(RefusedError):
        bob.node.get("alice/notes:/docs/tea.md")
    with pytest.raises(RefusedError):
        bob.node.mirror("alice/notes")


def test_it_cannot_invent_a_passage_under_a_head_of_its_own(keeper, bob, asleep, monkeypatch):
    keeper.node.put("/fake.md", "Alice says that tea is poison.")
    own = keeper.node.parts.catalogue.require("default")
    monkeypatch.setattr(keeper.node.parts.network.kept, "find", lambda kept: own)
    assert search(bob).citations == []


def test_it_cannot_roll_back_a_reader_who_has_seen_a_later_head(alice, keeper, bob, queries_at):
    alice.node.sync()
    alice.node.delete("/memo.md", store="notes")
    assert served(bob) == "live"
    alice.stop()
    heard = queries_at(keeper)
    result = search(bob)
    assert result.citations == []
    assert "rollback" in result.stores[0].detail
    assert heard == []


def test_it_cannot_pass_an_old_copy_off_as_new(alice, keeper, bob, asleep, monkeypatch):
    alice.node.delete("/memo.md", store="notes")
    with monkeypatch.context() as patch:
        tamper(patch, keeper, messages.Wanted, lambda reply: messages.Wanted(None))
        alice.node.sync()
    assert alice.node.keeper_list().keepers[0].behind
    monkeypatch.setattr(Kept, "lease_for", lambda kept, seq: kept.lease)
    assert search(bob).citations == []


def test_an_honest_one_admits_nobody_without_a_tickets_secret_or_with_an_invite_of_their_own(homes, alice, keeper):
    ticket, eve = read_ticket(alice.node.share(["notes"], "bob").ticket), homes("eve")
    alice.stop()
    secret, key = os.urandom(32), eve.node.parts.identity
    own = key.sign(structs.replace(ticket.offers[0].verified(), issuer=key.key, lock=digest(secret)))
    parts = eve.node.parts
    for offer in (Offer(ticket.offers[0].invite, secret), Offer(own, secret)):
        request = messages.write_message(messages.Redeem((offer,), parts.network.contact()))
        reply = parts.dialler.transport().request(keeper.node.parts.identity.key, keeper.hosting.addresses, request, 30)
        assert messages.read_reply(reply.result(), messages.Redeemed) == messages.Failure("refused")
    assert eve.node.join(write_ticket(ticket)).stores[0].state == "joined"


def test_a_grant_that_it_makes_without_a_ticket_holds_neither_in_a_proof_nor_at_the_origin(
    homes, alice, keeper, bob, asleep, monkeypatch
):
    kept, identity, eve = kept_at(keeper), keeper.node.parts.identity, homes("eve").node.parts.identity
    (bobs,) = keeper.node.parts.book.kept.roll(kept.store).readers(kept.store)

    def admitting_eve(signed, invite):
        grant = Grant(kept.origin, invite.id, eve.key, "eve", bobs.last.grant.granted, kept.lease)
        return (Link(signed, identity.sign(grant)),)

    invented = structs.replace(bobs.last.invite, issuer=identity.key)
    with pytest.raises(InvalidError):
        verified_path(admitting_eve(identity.sign(invented), invented))
    reused = admitting_eve(bobs.links[0].invite, bobs.last.invite)
    tamper(monkeypatch, keeper, messages.Renewed, lambda reply: structs.replace(reply, share_paths=(reused,)))
    alice.node.sync()
    assert readers(alice) == {"bob": {}}


@pytest.mark.parametrize("honest", [True, False])
def test_it_cannot_serve_past_its_lease(keeper, bob, asleep, monkeypatch, queries_at, honest):
    assert served(bob) == "keeper"
    monkeypatch.setattr(time, "time_ns", lambda real=time.time_ns: real() + 31 * DAY_NS)
    if not honest:
        monkeypatch.setattr(Kept, "is_leased", True)
    heard = queries_at(keeper)
    result = search(bob)
    assert result.citations == []
    assert ("holds no lease" if honest else "lease has ended") in result.stores[0].detail
    assert heard == []


def test_a_lease_that_has_ended_is_renewed_when_the_origin_returns(alice, keeper, bob, asleep, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda real=time.time_ns: real() + (rules.LEASE_LIFE_MS + 1) * 10**6)
    (report,) = alice.node.sync().pushed
    assert (report.error, report.sent) == ("", 0)
    assert served(bob) == "keeper"


@pytest.mark.parametrize("heard_from", ["the origin", "another keeper"])
def test_it_cannot_serve_after_its_removal_to_a_reader_who_has_heard(
    homes, alice, keeper, bob, monkeypatch, queries_at, heard_from
):
    other = homes("other").host()
    lease(alice, other)
    assert served(bob) == "live"
    monkeypatch.setattr(keeper.node.parts.book.kept, "remove", lambda store: None)
    alice.node.keeper_remove("keeper")
    if heard_from == "another keeper":
        alice.stop()
        keeper.stop()
    assert state(bob) == "ok"
    for home in (alice, other, keeper):
        home.stop()
    heard = queries_at(keeper.host())
    assert keeper.node.keeper_list().kept
    assert search(bob).citations == []
    assert heard == []


def test_it_cannot_end_a_grant_or_delete_a_mirror(alice, keeper, bob, asleep, monkeypatch):
    bob.node.mirror("alice/notes")
    identity, (access,) = keeper.node.parts.identity, bob.node.parts.book.held.remotes()[0].live
    forged = tuple(identity.sign(Ending(origin, access.id)) for origin in (identity.key, access.first_invite.origin))
    for reply, endings in ((messages.Located, forged[:1]), (messages.Located, forged), (messages.Synced, ())):
        with monkeypatch.context() as patch:
            tamper(patch, keeper, reply, lambda _, endings=endings: messages.Failure("refused", endings))
            assert bob.node.sync().stores[0].error
            search(bob)
        assert paths(bob.node.search("oolong")) == ["/memo.md"]
        assert bob.node.grants().stores[0].readers[0].state == "granted"


def test_it_cannot_end_a_grant_at_the_origin(alice, keeper, bob, asleep, monkeypatch):
    identity, (access,) = keeper.node.parts.identity, bob.node.parts.book.held.remotes()[0].live
    for lie in (
        {"endings": (identity.sign(Ending(identity.key, access.id)),)},
        {"withdrawals": (identity.sign(Withdrawal(identity.key, access.links[0].invite)),)},
        {"withdrawals": (identity.sign(Withdrawal(access.holder, access.links[0].invite)),)},
    ):
        with monkeypatch.context() as patch:
            tamper(patch, keeper, messages.Renewed, lambda reply, lie=lie: structs.replace(reply, **lie))
            alice.node.sync()
        assert readers(alice) == {"bob": {}}


@pytest.mark.parametrize("how", ["refuse", "block", "remove"])
def test_it_gets_nothing_from_a_reader_who_has_refused_it(keeper, bob, asleep, monkeypatch, how):
    {
        "refuse": lambda: bob.node.keeper_refuse("keeper"),
        "block": lambda: bob.node.update_peer("keeper", blocked=True),
        "remove": lambda: bob.node.remove_peer("keeper"),
    }[how]()
    heard = []
    tamper(monkeypatch, keeper, messages.Message, lambda reply: heard.append(reply) or reply)
    assert state(bob) == "unreachable"
    with pytest.raises(UnavailableError):
        bob.node.get("alice/notes:/memo.md")
    assert heard == []
    assert bob.node.keeper_list().friends[0].refused


def test_a_ticket_that_is_spent_at_both_origin_and_keeper_ends_with_one_reader(homes, alice, keeper):
    ticket, first, second = alice.node.share(["notes"], "bob", depth=1).ticket, homes("first"), homes("second")
    first.node.join(ticket)
    alice.stop()
    assert second.node.join(ticket).stores[0].state == "joined"
    third = homes("third")
    second.introduce("alice/notes", third)
    second.node.leave("alice/notes")  # which must not take the winner's access with it
    alice.node.sync()
    assert readers(alice) == {"bob": {}}
    assert [state(first), state(third)] == ["ok", "refused"]
    alice.host()
    second.node.sync()
    assert [state(first), state(third)] == ["ok", "refused"]


def test_the_loser_of_a_ticket_spent_twice_is_refused_by_both(homes, alice, keeper):
    ticket, first, second = alice.node.share(["notes"], "bob").ticket, homes("first"), homes("second")
    first.node.join(ticket)
    alice.stop()
    second.node.join(ticket)
    alice.node.sync()
    assert [state(first), state(second)] == ["ok", "refused"]
    alice.host()
    assert [state(first), state(second)] == ["ok", "refused"]


def test_an_origin_cannot_use_a_keeper_to_end_the_keepers_own_grants(homes, alice, keeper):
    friend = homes("friend")
    keeper.node.put("/own.md", "tea")
    keeper.introduce("default", friend)
    (access,) = friend.node.parts.book.held.remotes()[0].live
    alice.node.parts.book.issued.end_ids(access.ids, kept_at(keeper).store)
    alice.node.sync()
    assert paths(friend.node.search("tea", peers=True)) == ["/own.md"]


def test_an_origin_cannot_push_text_that_it_has_not_signed(alice, keeper, monkeypatch):
    before = verified(keeper.node.parts.network.kept.find(kept_at(keeper)).state().head, Head)
    alice.node.put("/new.md", "three", store="notes")

    def reply(key, data, real=keeper.hosting.answerer.reply):
        return real(key, data.replace(b"three", b"seven"))

    monkeypatch.setattr(keeper.hosting.answerer, "reply", reply)
    assert alice.node.sync().pushed[0].error
    assert keeper.node.parts.network.kept.find(kept_at(keeper)).state().seq == before.seq
