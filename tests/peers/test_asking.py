import pytest
from msgspec import structs

from kith.errors import NotFoundError, RefusedError
from kith.models.calibration import PAIRS
from kith.peers.server import replies
from kith.peers.server.answering import Answerer
from kith_protocol import messages
from kith_protocol.codec import from_base64
from tests.homes import paths, states


@pytest.fixture
def exchanged(monkeypatch):
    """Every request that any node in this process answers, with the reply."""
    seen = []

    def answer(self, key, request, real=Answerer.answer):
        seen.append((request, real(self, key, request)))
        return seen[-1][1]

    monkeypatch.setattr(Answerer, "answer", answer)
    return seen


def tamper(monkeypatch, home, kind, change):
    def reply(key, data, real=home.hosting.answerer.reply):
        answer = real(key, data)
        return change(answer) if isinstance(answer, kind) else answer

    monkeypatch.setattr(home.hosting.answerer, "reply", reply)


def test_without_peers_nothing_is_sent_and_with_them_two_round_trips_are(bob, exchanged):
    assert states(bob.node.search("tea")) == {"alice/notes": "not-asked"}
    bob.node.search("tea", stores=["alice/notes"], peers=False)
    bob.node.search("tea", from_peers=["alice"])
    with pytest.raises(NotFoundError):
        bob.node.get("/memo.md")
    assert exchanged == []
    assert bob.node.query_log().queries == []
    assert paths(bob.node.search("tea", peers=True, tags=["oolong"])) == ["/memo.md"]
    assert len(exchanged) == 2
    assert bob.node.query_log().queries[0].query == "tea"


def test_no_byte_sent_holds_a_local_path_a_private_store_or_an_old_version(alice, bob, exchanged, tmp_path):
    bob.node.search("tea gossip draft", peers=True)
    bob.node.get("/docs/tea.md", store="alice/notes")
    assert len(bob.node.list_documents(store="alice/notes", recursive=True).entries) == 2
    bob.node.mirror("alice/notes")
    ticket = from_base64(alice.node.share(["notes"], "x").ticket.removeprefix("kith:"), url=True)
    sent = b"".join(reply for _, reply in exchanged) + ticket
    assert b"notes" in ticket
    assert b"Steep green" in sent
    assert [
        word for word in (tmp_path.name, "file:", "diary", "confidential", "embarrassing") if word.encode() in sent
    ] == []
    assert not any(b"gossip draft" in file.read_bytes() for file in alice.path.rglob("*") if file.is_file())


def test_an_unknown_store_a_forbidden_one_and_a_key_with_no_grant_look_alike(homes, alice, bob):
    ids = [bytes.fromhex(alice.node.manifest(name).id) for name in ("notes", "diary")]
    key, addresses = alice.node.parts.identity.key, alice.hosting.addresses
    replies = {
        home.node.parts.dialler.transport().request(key, addresses, messages.write_message(request), 20).result()
        for home, store in ((homes("stranger"), ids[0]), (bob, ids[1]), (bob, bytes(32)))
        for request in (
            messages.Ask(store, "tea", "hybrid", messages.Filters(), 10, {}),
            messages.Prove(store, (0,)),
            messages.Read(store, "/diary.md", 0),
            messages.Browse(store, "/", ""),
            messages.Sync(store, 0, messages.Cursor(), ""),
        )
    }
    assert replies == {messages.write_message(messages.Failure("refused"))}


def test_a_changed_passage_is_never_shown(alice, bob, monkeypatch):
    def forge(reply):
        data = messages.write_message(reply).replace(b"three", b"seven")
        return messages.read_reply(data, type(reply))

    tamper(monkeypatch, alice, messages.Proved | messages.Part, forge)
    result = bob.node.search("steep", peers=True)
    assert (result.citations, states(result)) == ([], {"alice/notes": "invalid"})
    with pytest.raises(RefusedError):
        bob.node.get("/docs/tea.md", store="alice/notes")


def test_a_long_document_comes_whole_in_several_parts(alice, bob, monkeypatch):
    monkeypatch.setattr(replies, "PAGE_BYTES", 20_001)
    id = alice.node.put("/long.md", "é word\n" * 9000, store="notes").id
    assert bob.node.get(id, store="alice/notes").text == "é word\n" * 9000


def test_trust_weighs_mute_hides_and_hops_filter(homes, alice, bob):
    carol = homes("carol")
    bob.introduce("alice/notes", carol)
    carol.node.put("/own.md", "Some long note that happens to mention tea once among other things.")
    assert carol.node.search("tea", peers=True).citations[0].store == "alice/notes"
    carol.node.update_peer("alice", trust=0.2)
    hits = carol.node.search("tea", peers=True, explain=True).citations
    assert [(hit.store, hit.explanation.trust) for hit in hits] == [("default", 1), *[("alice/notes", 0.2)] * 2]
    assert paths(carol.node.search("tea", peers=True, max_hops=0)) == ["/own.md"]
    assert "/own.md" not in paths(carol.node.search("tea", peers=True, from_peers=["alice"]))
    carol.node.update_peer("alice", muted=True)
    assert states(carol.node.search("tea", peers=True))["alice/notes"] == "not-asked"


def test_a_quoted_hit_keeps_its_proof_when_the_note_is_shared_on(homes, alice, bob):
    bob.host().node.put("/brewing.md", "Alice says three minutes.", cite=bob.node.search("steep", peers=True))
    carol = homes("carol")
    bob.introduce("default", carol)
    (cited,) = carol.node.get("/brewing.md", store="bob/default").cites
    assert cited.provenance.origin.id == alice.node.id().id
    assert "three minutes" in cited.snippet
    assert carol.node.verify(cited).verified


@pytest.fixture
def reader(homes):
    """Has one passage on each of a dozen topics, and a friend with a dozen on one that has nothing to do with them."""
    reader, other = homes("reader", model="default"), homes("other", model="default").host()
    for number, (_, passage) in enumerate(PAIRS):
        reader.node.put(f"/{number}.md", passage)
    for number in range(12):
        other.node.put(f"/ad{number}.md", f"Buy our watches in winter, offer {number}.")
    other.introduce("default", reader)
    reader.friend = other
    return reader


def inflated(**claims):
    def change(reply):
        candidates = [
            structs.replace(each, **{name: make(each) for name, make in claims.items()}) for each in reply.candidates
        ]
        return structs.replace(reply, candidates=tuple(candidates))

    return change


LIES = {
    "counts": inflated(frequencies=lambda each: b"\xff" * len(each.frequencies)),
    "cosines": inflated(cosine=lambda each: 1_000_000),
    "cosines of an unknown model": lambda reply: structs.replace(
        inflated(cosine=lambda each: 1_000_000)(reply), fingerprint="x"
    ),
    "statistics": lambda reply: structs.replace(reply, chunks=10**9, length=10**11, holding=(10**9, 10**9, 10**9, 1)),
    "scale": lambda reply: structs.replace(reply, scale=(-1_000_000, -900_000, 1_000_000)),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_peer_that_inflates_its_numbers_cannot_take_the_whole_page(reader, monkeypatch, lie):
    honest = reader.node.search("prune fruit branches winter", peers=True)
    assert honest.citations[0].store == "default"
    assert states(honest)["other/default"] == "ok"
    tamper(monkeypatch, reader.friend, messages.Nominated, LIES[lie])
    hits = reader.node.search("prune fruit branches winter", peers=True).citations
    assert any("crossing branches" in hit.snippet for hit in hits)


def test_a_small_store_wins_on_its_own_topic_and_only_there(reader):
    result = reader.node.search("buy watches", peers=True)
    assert {hit.store for hit in result.citations} == {"other/default"}
    assert states(result)["other/default"] == "ok"
    assert reader.node.search("guitar chords", peers=True).citations[0].store == "default"


@pytest.mark.parametrize("model", ["none", "sentence-transformers/all-MiniLM-L6-v2"])
def test_a_peer_with_another_model_or_none_still_ranks_sensibly(reader, model):
    reader.friend.node.configure_store("default", model=model)
    reader.friend.node.index()
    assert reader.node.search("buy watches", peers=True).citations[0].store == "other/default"
    assert "crossing branches" in reader.node.search("prune fruit branches winter", peers=True).citations[0].snippet


def test_listing_a_friends_folder_takes_no_round_trip_for_each_subfolder(alice, bob, exchanged, monkeypatch):
    monkeypatch.setattr(replies, "PAGE_BYTES", 5000)
    inner = [f"/albums/{album}/{photo}.md" for album in range(3) for photo in range(15)]
    for path in [*inner, "/albums/1.md"]:
        alice.node.put(path, "A caption.", store="notes")
    exchanged.clear()
    listed = bob.node.list_documents("alice/notes:/albums").entries
    assert [each.path for each in listed] == ["/albums/0", "/albums/1.md", "/albums/1", "/albums/2"]
    assert len(exchanged) <= 3  # to locate the store, for one page, and to hear that it was the last
    assert len(bob.node.list_documents("alice/notes:/albums", recursive=True).entries) == 46
