"""Nodes share, pass on, revoke, leave, block, remove and go offline at random. Each can read what it was told it can.

The model knows only what the commands said. Something that was reported as pending may go either way until every node
has been online and has synced; after that, the model and the nodes must agree exactly.
"""

import contextlib
import os
import random
from dataclasses import dataclass

import pytest

from kith.errors import KithError, NotFoundError, RefusedError
from kith_protocol.tickets import read_ticket
from tests.peers.keeping import lease

READERS = ("bob", "carol", "dave")
STEPS = 45


@dataclass
class Ticket:
    issuer: str
    holder: str
    chain: tuple[bytes, ...]  # the ids of the invites from the origin's to this one
    joined: bool = False


class World:
    def __init__(self, homes, seed, with_keeper):
        self.draw = random.Random(seed)
        self.homes = {name: homes(name, settings="peer_timeout_seconds = 30") for name in ("alice", *READERS)}
        self.alice = self.homes["alice"].host()
        self.alice.node.put("/tea.md", "tea", store="notes")
        self.keeper = homes("keeper").host() if with_keeper else None
        self.ids = {name: home.node.id().id for name, home in self.homes.items()}
        self.tickets, self.blocked = [], set()
        self.ended, self.ending = set(), set()  # invites: reported as done, and reported as pending
        self.is_kept = self.is_settled = False
        if with_keeper:
            self.toggle_lease()

    # What the model says

    def holders(self, dead):
        return {each.holder for each in self.tickets if each.joined and dead.isdisjoint(each.chain)}

    def may_read(self):
        return self.holders(self.ended)

    def must_read(self):
        served = self.alice.hosting or (self.is_settled and self.is_kept and self.keeper.hosting)
        willing = {name for name in READERS if (name, "alice") not in self.blocked}
        return self.holders(self.ended | self.ending) & willing if served else set()

    def end(self, tickets, pending):
        for each in tickets:
            unsure = pending or not self.ending.isdisjoint(each.chain)
            (self.ending if unsure else self.ended).add(each.chain[-1])

    def ties(self, actor, peer):
        """The tickets that end when one node cuts another off. The origin can name any reader that it knows of."""
        knows = actor == "alice" and self.knows(actor, peer)
        return [
            each for each in self.tickets if each.holder == peer and (each.issuer == actor or (knows and each.joined))
        ]

    # What the nodes say

    def knows(self, actor, peer):
        return any(each.id == self.ids[peer] for each in self.homes[actor].node.list_peers().peers)

    def store_at(self, name):
        return next((each.name for each in self.homes[name].node.list_stores().stores), None)

    def grants_at(self, name):
        return [access for remote in self.homes[name].node.parts.book.held.remotes() for access in remote.grants]

    def can_read(self, name):
        with contextlib.suppress(KithError):
            if store := self.store_at(name):
                hits = self.homes[name].node.search("tea", stores=[store], peers=True, timeout=30).citations
                return bool(hits)
        return False

    def note_joins(self):
        """A join that was pending may have gone through in the course of any command."""
        for ticket in self.tickets:
            if not ticket.joined and any(each.invites == ticket.chain for each in self.grants_at(ticket.holder)):
                ticket.joined = True
                if ("alice", ticket.holder) in self.blocked:  # a keeper had not heard
                    self.ending.add(ticket.chain[-1])

    def check(self):
        owed = self.must_read()
        reading = {name for name in READERS if self.can_read(name)}
        self.note_joins()
        assert reading <= self.may_read()
        assert reading >= owed

    # What users do

    def share(self):
        issuer = self.draw.choice(["alice", *sorted(self.may_read()) * 2])
        holder = self.draw.choice([name for name in READERS if name != issuer])
        depth = 3 if issuer == "alice" else self.draw.choice([0, 1, 2])
        if not (store := self.store_at(issuer)):
            return
        with contextlib.suppress(RefusedError):
            text = self.homes[issuer].node.share([store], holder, key=self.ids[holder], depth=depth).ticket
            invite = read_ticket(text).offers[0].verified()
            above = next((each.invites for each in self.grants_at(issuer) if each.id == invite.parent), ())
            self.tickets.append(Ticket(issuer, holder, (*above, invite.id)))
            self.homes[holder].node.join(text)

    def revoke(self):
        actor, peer = self.pair()
        if peer == "alice" or not (store := self.store_at(actor)):
            return
        before, settled = self.holders(self.ended), self.is_settled
        try:
            told = self.homes[actor].node.revoke(store, self.ids[peer] if self.knows(actor, peer) else peer)
        except NotFoundError:
            assert not (actor == "alice" and settled and peer in before)
            return
        self.end(self.ties(actor, peer), told.pending)
        if actor == "alice" and settled:
            assert len(told.cut_off) == len(before - self.holders(self.ended | self.ending))

    def unshare(self):
        actor = self.draw.choice(READERS * 2 + ("alice",))
        if store := self.store_at(actor):
            pending = self.homes[actor].node.unshare(store).pending
            self.end([each for each in self.tickets if each.issuer == actor], pending)

    def leave(self):
        actor = self.draw.choice(READERS)
        if store := self.store_at(actor):
            self.give_up(actor, self.homes[actor].node.leave(store).pending)

    def block(self):
        actor, peer = self.pair()
        if (actor, peer) in self.blocked:
            self.settle()
            self.homes[actor].node.update_peer(self.ids[peer], blocked=False)
            self.blocked.remove((actor, peer))
        else:
            pending = self.homes[actor].node.update_peer(self.ids[peer], blocked=True).pending
            self.end(self.ties(actor, peer), pending)
            self.blocked.add((actor, peer))

    def remove(self):
        actor, peer = self.pair()
        if self.knows(actor, peer) and (actor, peer) not in self.blocked:
            tickets = self.ties(actor, peer)
            pending = self.homes[actor].node.remove_peer(self.ids[peer]).pending
            self.end(tickets, pending)
            if peer == "alice":
                self.give_up(actor, pending)

    def toggle_online(self):
        home = self.draw.choice([self.alice, self.keeper or self.alice])
        home.stop() if home.hosting else home.host()

    def toggle_lease(self):
        if not self.keeper:
            return
        if self.is_kept:
            self.alice.node.keeper_remove("keeper")
            self.is_kept = False
            self.settle()  # until it has heard, a removed keeper answers those who have not
        elif self.keeper.hosting:
            lease(self.alice, self.keeper)
            self.is_kept = True

    def sync(self):
        self.draw.choice(list(self.homes.values())).node.sync()

    def settle(self):
        """Everyone comes online and syncs, so that nothing is left pending. Those who were offline go back."""
        offline = [home.host() for home in (self.alice, self.keeper) if home and not home.hosting]
        for _ in range(2):
            for home in self.homes.values():
                home.node.sync()
        self.note_joins()
        self.check()
        self.alice.node.sync()
        self.ended |= self.ending
        self.ending = set()
        for name, home in self.homes.items():
            assert home.node.status().waiting == 0 or (name, "alice") in self.blocked
        listed = {each.id for each in self.alice.node.list_peers().peers if each.reads}
        hidden = {self.ids[name] for name in READERS if (name, "alice") in self.blocked}  # they have not called
        assert listed - hidden == {self.ids[name] for name in self.may_read()} - hidden
        for home in offline:
            home.stop()
        self.is_settled = not hidden

    def give_up(self, actor, pending):
        self.end([each for each in self.tickets if each.holder == actor and each.joined], pending)
        self.tickets = [each for each in self.tickets if each.holder != actor or each.joined]

    def pair(self):
        """Mostly two who have dealings, so that the command has something to end."""
        if self.tickets and self.draw.random() < 0.8:
            ticket = self.draw.choice(self.tickets[-5:])
            return self.draw.choice(
                [(ticket.issuer, ticket.holder)] * 2 + [("alice", ticket.holder), (ticket.holder, "alice")]
            )
        return self.draw.sample(sorted(self.homes), 2)

    def step(self):
        weights = {
            self.share: 9,
            self.revoke: 3,
            self.toggle_online: 4,
            self.settle: 2,
            self.block: 2,
            **dict.fromkeys([self.unshare, self.leave, self.remove, self.sync, self.toggle_lease], 1),
        }
        (action,) = self.draw.choices(list(weights), list(weights.values()))
        print(action.__name__)
        action()
        if action not in (self.settle, self.toggle_online):
            self.is_settled = False
        self.note_joins()
        self.check()


# KITH_MODEL_SEEDS=200 runs many more histories.
@pytest.mark.parametrize("seed", range(int(os.environ.get("KITH_MODEL_SEEDS", 3))))
def test_what_each_node_can_read_is_what_it_was_told(homes, seed):
    world = World(homes, seed, with_keeper=seed % 3 != 0)
    for _ in range(STEPS):
        world.step()
    while not any(len(each.chain) > 1 and each.joined for each in world.tickets):  # every history passes access on
        world.step()
    world.settle()
