"""Makes the homes that every later release must open: python -m tests.data.make_home tests/data/format-N.tar.xz

Run it once for each released format, with the kith that writes it. The keys that it makes are used nowhere else.
"""

import json
import sys
import tempfile
from pathlib import Path
from unittest import mock

import msgspec

from kith.access import leasing
from kith.store.content import sources
from tests.data.packing import NOWHERE, pack
from tests.homes import Home, write_files
from tests.ingest.scans import picture, saved

A_CENTURY_MS = 100 * 365 * 86_400_000


def make_notes_and_grants(root):
    """What format 1 could hold: `home`, and a citation of it."""
    ada, bob, carol, eve = homes = [
        Home(root / place, name, model="default").host()
        for place, name in (("home", "ada"), ("bob", "bob"), ("carol", "carol"), ("eve", "eve"))
    ]
    bob.node.put("/tea.md", "Steep it for three minutes.\n", store="notes")
    bob.introduce("notes", ada, mirror=True)
    ada.node.mirror("bob/notes")
    ada.node.put("/plan.md", "First draft.\n", tags=["garden"])
    ada.node.put("/plan.md", "Plant the beans in May.\n", cite=ada.node.search("steep", stores=["bob/notes"]))
    ada.node.put("/gone.md", "Deleted by an agent.\n")
    ada.node.delete("/gone.md", keep_versions=True)
    ada.introduce("default", bob, depth=1)
    ada.introduce("default", eve)
    bob.introduce("ada/default", carol)
    ada.node.revoke("default", "eve")
    ada.node.update_peer("bob", trust=0.5)
    (root / "citation.json").write_text(json.dumps(carol.json("search", "beans", "--peers")))
    forget_addresses(homes)
    put_away(homes)
    return ["home", "citation.json"]


@mock.patch("kith.access.rules.TICKET_LIFE_MS", A_CENTURY_MS)  # or its tickets would lapse in a week
def make_circle(root):
    """What format 2 added: an origin, its keeper and a reader, with the origin's folder and all that it saved."""
    alice, keeper, reader, late = homes = [
        Home(root / name, name, model="default").host() for name in ("alice", "keeper", "reader", "late")
    ]
    files = {
        "garden/roses.md": "# Roses\n\nPrune them in March.\n",
        "tax.html": "<p>The return is due in January.</p>",
        "receipt.png": saved(picture("Wheelbarrow, paid in full")),
        "private/diary.txt": "Left out by a rule.",
    }
    alice.node.add(write_files(root / "docs", files), store="notes", exclude=["private"])
    alice.node.put("/memo.md", "First draft.\n", store="notes")
    alice.node.put("/memo.md", "Oolong is partly oxidised.\n", store="notes", tags=["tea"])
    alice.introduce("notes:/docs/garden", reader, mirror=True)
    alice.introduce("notes", reader, mirror=True, originals=True)
    alice.node.keeper_add(keeper.node.keeper_invite("alice").ticket, ["notes"])
    reader.node.mirror("alice/notes")

    ticket = alice.node.share(["notes"], "late").ticket
    alice.node.sync()
    alice.stop()
    late.node.join(ticket)  # the keeper makes this grant, and the origin has yet to hear of it
    (root / "kept-citation.json").write_text(json.dumps(late.json("search", "oolong", "--peers")))

    forget_addresses(homes)
    forget_place(alice.node, "notes", "docs")
    (root / "ticket.txt").write_text(alice.node.share(["notes"], "newcomer").ticket)
    (root / "keeper-ticket.txt").write_text(keeper.node.keeper_invite("reader").ticket)
    (root / "dump.jsonl").write_bytes(alice.run("dump", "-s", "notes", "--versions").stdout)
    alice.node.db_vacuum()
    alice.node.db_backup(root / "backup.zip")
    put_away(homes)
    saved_files = ["docs", "kept-citation.json", "ticket.txt", "keeper-ticket.txt", "dump.jsonl", "backup.zip"]
    return ["alice", "keeper", "reader", "late", *saved_files]


def forget_addresses(homes):
    for home in homes:
        home.stop()
    nodes = [home.node.parts for home in homes]
    contacts = {parts.identity.key: parts.book.own.contact(parts.identity, [NOWHERE]) for parts in nodes}
    for parts in nodes:
        parts.book.own.remember_port("127.0.0.1", 0)
        for key in contacts.keys() & parts.book.people.everyone().keys():
            parts.book.people.learn_contact(contacts[key])
            parts.book.people.set_nearby(key, [])
        for leased in parts.book.leases.all():
            leasing.sign_keepers(parts.book, parts.identity, leased.nonce)


def forget_place(node, store, name):
    """As if the home had come from another computer."""
    with node.parts.catalogue.require(store).write() as snapshot:
        source = sources.require(snapshot.db, name)
        sources.save(snapshot.db, msgspec.structs.replace(source, location=b"/elsewhere/docs", identities={}))


def put_away(homes):
    for home in homes:
        home.node.db_vacuum()
        home.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        names = make_notes_and_grants(root) + make_circle(root)
        for file in filter(Path.is_file, root.rglob("*")):
            assert root.name.encode() not in file.read_bytes(), f"{file} holds a path of this machine"
        pack(root, names, sys.argv[1])
