"""What kith 0.1 stored: homes, a grant, a saved citation and an unused ticket. And the way back to its format."""

import tarfile
from pathlib import Path

import apsw
import cbor2
import pytest

from kith.errors import RefusedError, UnavailableError
from kith.peers.calls import PeerError
from kith.peers.client.reading import fetch_record
from kith_protocol import messages as wire
from kith_protocol.originals import file_of
from tests.homes import paths, write_files
from tests.peers.keeping import tell_where

ARCHIVE = Path(__file__).parents[1] / "data" / "friends-0.1.tar.xz"


@pytest.fixture
def saved(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path / "homes", filter="data")
    return tmp_path / "homes"


@pytest.fixture
def alice(homes, saved):
    home = homes("alice")
    home.node.parts.book.own.remember_port("127.0.0.1", 0)
    return home.host()


def test_a_saved_citation_verifies_on_a_new_node(homes, saved):
    (checked,) = homes("stranger").node.verify((saved / "citation.json").read_text("utf-8")).citations
    assert checked.citation.path == "/docs/tea.html"


def test_an_unused_ticket_is_redeemed(homes, saved, alice):
    carol = homes("carol")
    assert carol.node.join((saved / "ticket.txt").read_text("utf-8")).stores[0].state == "pending"
    assert paths(tell_where(carol, alice).node.search("steep", peers=True, timeout=30)) == ["/docs/tea.html"]
    assert [each.name for each in alice.node.grants().stores[0].readers] == ["bob", "carol"]


def test_an_unused_ticket_can_be_voided_though_not_shown(alice):
    with pytest.raises(UnavailableError, match="Void it"):
        alice.node.show_ticket("carol")
    alice.node.void_ticket("carol")
    assert [each.name for each in alice.node.grants().stores[0].readers] == ["bob"]


def test_a_grant_still_reads_mirrors_and_passes_on_but_gives_no_originals(homes, alice, folder):
    bob = tell_where(homes("bob"), alice)
    alice.node.add(write_files(folder, {"new.html": "<p>Oolong</p>"}), store="notes", yes=True)
    alice.node.share(["notes"], "dave", originals=True)
    assert bob.node.mirror("alice/notes").added == 2
    bob.node.list_peers(check=True)
    assert bob.introduce("alice/notes", homes("erin")).stores[0].state == "joined"

    remote = bob.node.parts.book.held.remote("alice/notes")
    record = next(fetch_record(bob.node.parts.network, remote, hit.path) for hit in bob.node.search("oolong").citations)
    with pytest.raises(RefusedError, match="--originals"):
        bob.node.original(f"alice/notes:{record.path}")
    request = wire.Fetch(remote.id, record.path, file_of(record), 0)
    with pytest.raises(PeerError, match="refuses"):
        bob.node.parts.dialler.call(remote.origin, request, wire.Fetched, 30).reply()


def test_a_downgrade_leaves_only_what_format_1_can_read(homes, folder):
    origin, reader = homes("origin").host(), homes("reader")
    origin.node.add(write_files(folder, {"a.md": "tea"}))
    origin.node.put("/note.md", "more tea")
    origin.introduce("default", reader, mirror=True, originals=True)
    reader.node.mirror("origin/default")
    for home in (origin, reader):
        home.stop()
        assert home.node.db_downgrade(1).ok
    records = apsw.Connection(str(origin.path / "stores/default.db")).execute("SELECT record FROM documents").fetchall()
    assert ["optional" in cbor2.loads(record) for (record,) in records] == [False, False]
    assert apsw.Connection(str(origin.path / "node.db")).execute("SELECT count(*) FROM grants").get == 0
    assert not list((reader.path / "mirrors").glob("*.db"))
    origin.stop()
    assert origin.node.db_check().ok
    assert len(origin.node.search("tea").citations) == 2
