"""A folder or a tag is shared as a store of its own, and nothing of the rest can be learnt from it."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kith.errors import BadInputError, ConflictError, ConsentError, NotFoundError, RefusedError
from kith.ingest.pipeline.embedding import embed_document
from kith.models.encoder import LocalEmbedder
from kith.peers.server import derived
from kith.peers.server.answering import Answerer
from kith_protocol import messages as wire
from tests.homes import paths, states, write_files


@pytest.fixture
def gardener(homes):
    home = homes("alice").host()
    home.node.put("/home/garden/roses.md", "Prune the roses in March.", tags=["spring"])
    home.node.put("/home/garden/beds/beans.md", "Plant the beans in May.")
    home.node.put("/home/gardening-debts.md", "We owe the rose nursery money.")
    home.node.put("/diary.md", "The roses were a secret gift.", tags=["spring"])
    return home


def listing(home, store):
    return [each.path for each in home.node.list_documents(store=store, recursive=True).entries]


def share(origin, target, friend, **options):
    return friend.node.join(origin.node.share([target], friend.node.id().name, **options).ticket).stores[0].store


def test_a_folder_is_shared_under_its_own_name_as_the_root(homes, gardener):
    bob = homes("bob")
    assert share(gardener, "default:/home/garden", bob) == "alice/garden"
    assert listing(bob, "alice/garden") == ["/beds/beans.md", "/roses.md"]
    found = bob.node.search("roses", peers=True, timeout=30)
    assert paths(found) == ["/roses.md"]
    assert bob.node.verify(found).verified
    for outside in ("/diary.md", "/../diary.md", "/home/garden/roses.md", gardener.node.get("/diary.md").id):
        with pytest.raises((NotFoundError, BadInputError)):
            bob.node.get(outside, store="alice/garden")
    assert [each.name for each in gardener.node.list_stores().stores] == ["default"]
    assert [(each.store, each.part_of) for each in gardener.node.grants().stores] == [
        ("garden", "default:/home/garden")
    ]


def test_a_tag_is_shared_and_follows_tagging(homes, gardener):
    bob = homes("bob")
    assert share(gardener, "default", bob, tag="#Spring", name="jobs") == "alice/jobs"
    assert listing(bob, "alice/jobs") == ["/diary.md", "/home/garden/roses.md"]
    gardener.node.put("/diary.md", "The roses were a secret gift.", tags=["private"])
    assert listing(bob, "alice/jobs") == ["/home/garden/roses.md"]


def test_a_part_and_its_mirror_follow_edits_and_moves(homes, gardener):
    bob = homes("bob")
    bob.node.mirror(share(gardener, "default:/home/garden", bob, mirror=True))
    gardener.node.move("/home/garden/roses.md", "/roses.md")
    gardener.node.move("/home/garden/beds/beans.md", "/home/garden/roses.md")
    gardener.node.move("/diary.md", "/home/garden/beds/beans.md")
    gardener.node.put("/home/garden/roses.md", "Plant the beans in June.")
    bob.node.sync()
    assert bob.node.get("alice/garden:/roses.md").text == "Plant the beans in June."
    assert bob.node.get("alice/garden:/beds/beans.md").text == "The roses were a secret gift."
    assert not bob.node.search("prune").citations


def everything_received(reader, monkeypatch):
    """Each reply, byte for byte, to all that a reader can ask."""
    replies, answer = [], Answerer.answer

    def recorded(self, key, request):
        replies.append(answer(self, key, request))
        return replies[-1]

    with monkeypatch.context() as patch:
        patch.setattr(Answerer, "answer", recorded)
        for query in ("roses", "rosas", "secre", "nursery money", '"secret gift"', "diary", "zanzibar cloves"):
            reader.node.search(query, peers=True, timeout=30)
        reader.node.search("plant", peers=True, timeout=30, tags=["spring"], path="/")
        reader.node.search(peers=True, timeout=30, sort="newest", query="")
        reader.node.facets(stores=["alice/garden"], peers=True)
        reader.node.new(peers=True, since="100d")
        for path in listing(reader, "alice/garden"):
            reader.node.get(f"alice/garden:{path}")
        with pytest.raises(NotFoundError):
            reader.node.get("alice/garden:/diary.md")
        reader.node.mirror("alice/garden", embed=False)
        reader.node.drop_mirror("alice/garden")
    return replies


@pytest.mark.parametrize("model", ["none", "default"])
def test_all_that_a_reader_of_a_folder_receives_stays_the_same_whatever_happens_to_the_rest(
    homes, folder, monkeypatch, model
):
    alice, bob = homes("alice", model=model).host(), homes("bob", model=model)
    node = alice.node
    secret = node.put("/diary.md", "The roses were a secret gift.")
    node.put("/home/garden/beans.md", "Plant the beans in May.")
    node.put(
        "/home/garden/roses.md",
        "Prune the roses in March.",
        tags=["spring"],
        refs=["/diary.md", "/home/garden/beans.md"],
        ref_ids=[secret.id],
        cite=node.search("secret gift", limit=1),
    )
    share(alice, "default:/home/garden", bob, mirror=True)
    everything_received(bob, monkeypatch)  # the first contact brings a greeting too
    before = everything_received(bob, monkeypatch)
    assert any(b"Prune the roses" in reply for reply in before)
    for outside in (b"diary", b"secret gift", b"/home", secret.id.encode(), b"default"):
        assert not any(outside in reply for reply in before)
    assert sum(isinstance(wire.read_reply(reply, wire.Synced), wire.Synced) for reply in before[-1:]) == 1

    node.add(write_files(folder, {f"{n}.md": f"rosas roses nursery zanzibar {n}" for n in range(12)}), yes=True)
    node.put("/home/gardening.md", "Plant cloves.", tags=["spring"], refs=["/home/garden/roses.md"])
    assert everything_received(bob, monkeypatch) == before
    node.put("/diary.md", "Roses, roses, roses.")
    node.move("/home/gardening.md", "/home/garden.md")
    assert everything_received(bob, monkeypatch) == before
    node.remove_source("docs")
    node.delete("/diary.md")
    node.delete("/home/garden.md")
    assert everything_received(bob, monkeypatch) == before


def test_a_part_does_not_look_for_vectors_after_every_batch_that_is_embedded(homes):
    alice = homes("alice", model="default")
    for at in range(12):
        alice.node.put(f"/garden/{at}.md", f"Plant {at} beans.", embed=False)
    alice.node.share(["default:/garden"], "bob")
    (part,) = alice.node.parts.book.shared_parts.all()
    counts = set()
    for number in range(1, 13):
        embed_document(alice.node.parts.catalogue.require("default"), alice.node.config.providers, number)
        counts.add(derived.current(alice.node.parts.network, part).state().embedded)
    assert max(counts) == 12
    assert len(counts) <= 4


def test_a_part_takes_its_vectors_from_its_store_and_embeds_nothing(homes, monkeypatch):
    alice, bob = homes("alice", model="default").host(), homes("bob", model="default")
    alice.node.put("/garden/roses.md", "Prune the roses in March.")
    monkeypatch.setattr(LocalEmbedder, "embed_passages", None)
    share(alice, "default:/garden", bob, mirror=True)
    assert bob.node.mirror("alice/garden").embedded == 0
    (hit,) = bob.node.search("cutting back flowers", stores=["alice/garden"], peers=True, timeout=30).citations
    assert hit.score.semantic


EXAMPLES = itertools.count()
NAMES = st.sampled_from(["/in/a.md", "/in/b.md", "/in/deep/a.md", "/out/a.md", "/inn.md"])


@settings(max_examples=8)
@given(
    steps=st.lists(
        st.lists(st.tuples(st.sampled_from(["put", "move", "delete"]), NAMES, NAMES), max_size=5), max_size=3
    )
)
def test_after_any_changes_a_part_holds_just_what_its_folder_does(homes, steps):
    example = next(EXAMPLES)
    alice, bob = homes(f"alice{example}").host(), homes(f"bob{example}")
    held = {"/in/a.md": "first"}
    alice.node.put("/in/a.md", "first")
    bob.node.mirror(share(alice, "default:/in", bob, mirror=True))
    for round, changes in enumerate(steps):
        for number, (change, path, to) in enumerate(changes):
            if change == "put":
                alice.node.put(path, held.setdefault(path, "") + f"{round}{number}")
                held[path] += f"{round}{number}"
            elif change == "move" and path in held and to not in held:
                alice.node.move(path, to)
                held[to] = held.pop(path)
            elif change == "delete" and held.pop(path, None):
                alice.node.delete(path)
        bob.node.sync("alice/in")
        seen = {f"/in{path}": bob.node.get(f"alice/in:{path}").text for path in listing(bob, "alice/in")}
        assert seen == {path: text for path, text in held.items() if path.startswith("/in/")}
    alice.close()
    bob.close()


@pytest.mark.parametrize("end", ["revoke the store", "revoke the folder", "revoke its name", "unshare", "remove"])
def test_every_way_of_ending_access_covers_a_part_and_deletes_its_file(homes, gardener, end):
    bob, node = homes("bob"), gardener.node
    share(gardener, "default:/home/garden", bob)
    if end == "remove":
        node.remove_store("default")
    elif end == "unshare":
        assert node.unshare("default").cut_off == ["bob"]
    else:
        name = {"revoke the store": "default", "revoke the folder": "default:/home/garden"}.get(end, "garden")
        assert node.revoke(name, "bob").cut_off == ["bob"]
    assert states(bob.node.search("roses", peers=True, timeout=30)) == {"alice/garden": "refused"}
    assert not list((gardener.path / "derived").glob("*.db"))


def test_a_write_names_only_those_who_can_read_it(homes, gardener, folder):
    node = gardener.node
    node.share(["default:/home/garden"], "bob")
    assert node.put("/home/garden/new.md", "x").readers == ("bob",)
    assert node.put("/new.md", "x").readers == ()
    node.add(write_files(folder, {"a.md": "x"}))
    node.share(["default"], "carol", tag="spring")
    assert node.put("/new.md", "x", tags=["spring"]).readers == ("carol",)
    with pytest.raises(ConsentError, match="carol"):
        node.add(write_files(folder.parent / "more", {"a.md": "---\ntags: [spring]\n---\nx"}))


def test_a_part_survives_a_backup_restored_on_a_new_home(homes, gardener, tmp_path):
    bob = homes("bob")
    bob.node.mirror(share(gardener, "default:/home/garden", bob, mirror=True))
    gardener.node.db_backup(tmp_path / "backup.zip")
    gardener.stop()
    again = homes("alice2")
    again.node.db_restore(tmp_path / "backup.zip", yes=True)
    again.host().node.put("/home/garden/new.md", "Sow the peas.")
    bob.node.sync("alice/garden")
    assert listing(bob, "alice/garden") == ["/beds/beans.md", "/new.md", "/roses.md"]


def test_a_part_is_served_by_a_keeper(homes, gardener):
    keeper, bob = homes("keeper").host(), homes("bob")
    ticket = gardener.node.share(["default:/home/garden"], "bob").ticket
    gardener.node.keeper_add(keeper.node.keeper_invite("alice").ticket, ["default"])
    bob.node.join(ticket)
    gardener.stop()
    (hit,) = bob.node.search("roses", peers=True, timeout=30).citations
    assert (hit.path, hit.provenance.served) == ("/roses.md", "keeper")


def test_a_doubtful_request_shares_nothing(homes, gardener):
    node, bob = gardener.node, homes("bob")
    with pytest.raises(NotFoundError, match="no document in default:/home/gard"):
        node.share(["default:/home/gard"], "bob")
    with pytest.raises(BadInputError, match="tag is empty"):
        node.share(["default"], "bob", tag="")
    with pytest.raises(BadInputError, match="--name is for a part"):
        node.share(["default"], "bob", name="all")
    assert node.share(["default:/home/garden"], "bob", dry_run=True).exposes[0].documents == 2
    assert node.grants().stores == []
    assert not (gardener.path / "derived").exists()
    share(gardener, "default:/home/garden", bob, depth=1)
    with pytest.raises(ConflictError, match="--name"):
        node.share(["default"], "bob", tag="spring", name="garden")
    with pytest.raises(RefusedError, match="Only its origin"):
        bob.node.share(["alice/garden:/beds"], "carol")


def test_a_parts_file_is_checked_and_vacuum_erases_deleted_text_from_it(homes, gardener):
    gardener.node.put("/home/garden/mole.md", "zyzzogeton")
    share(gardener, "default:/home/garden", bob := homes("bob"))
    (file,) = gardener.path.glob("derived/*.db")
    checked = gardener.node.db_check()
    assert str(file) in [each.path for each in checked.databases]
    assert checked.ok
    gardener.node.delete("/home/garden/mole.md")
    assert gardener.node.db_vacuum().ok
    assert not any(
        b"zyzzogeton" in each.read_bytes() for each in file.parent.glob("*.db*") if each.suffix != ".following"
    )
    assert listing(bob, "alice/garden") == ["/beds/beans.md", "/roses.md"]


def test_a_shared_folder_that_is_renamed_is_no_longer_shared(homes, folder):
    alice, bob = homes("alice").host(), homes("bob")
    alice.node.add(write_files(folder, {"garden/roses.md": "Prune."}))
    store = share(alice, "default:/docs/garden", bob)
    write_files((folder / "garden").rename(folder / "private"), {"diary.md": "For no one else."})
    alice.node.index()
    assert listing(bob, store) == []
