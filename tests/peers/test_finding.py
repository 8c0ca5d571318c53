"""A friend's store is searched by name, row and guess as one's own is, and its claims are checked."""

import pytest
from msgspec import structs

from kith.peers.server.answering import Answerer
from kith_protocol import messages
from tests.homes import paths, states, write_files
from tests.search.test_finding import FILES, FIRST


@pytest.fixture
def pair(homes, tmp_path):
    origin, reader = homes("origin").host(), homes("reader")
    origin.node.add(write_files(tmp_path / "d", FILES), store="shared")
    origin.node.put("/secret.md", "The zanzibar affair.", store="private")
    origin.introduce("shared", reader)
    return origin, reader


def tamper(monkeypatch, change):
    def reply(self, key, data, real=Answerer.reply):
        answer = real(self, key, data)
        return change(answer) if isinstance(answer, messages.Nominated) else answer

    monkeypatch.setattr(Answerer, "reply", reply)


def test_a_peer_gives_the_hits_and_corrections_that_its_own_user_gets(pair, monkeypatch):
    origin, reader = pair
    monkeypatch.setattr("kith.peers.server.rates.Rates.allows", lambda *arguments: True)
    for query in [*FIRST, "form*", "tabby OR terrier", '"🦉"', "IT"]:
        own, asked = origin.node.search(query, stores=["shared"]), reader.node.search(query, peers=True, timeout=60)
        assert states(asked) == {"origin/shared": "ok"}, asked.notices
        assert (paths(asked), asked.corrected) == (paths(own), own.corrected), query


def test_a_peer_corrects_only_from_what_it_shares_and_never_a_word_that_the_asker_has(pair):
    _, reader = pair
    result = reader.node.search("zanzibra", peers=True)
    assert (paths(result), result.corrected) == ([], {})
    reader.node.put("/own.md", "A hexon is a protein.")
    result = reader.node.search("hexon", peers=True)
    assert (paths(result), result.corrected) == (["/own.md"], {})


def claiming(**claims):
    def change(reply):
        evidence = structs.replace(messages.Evidence((0, 0), (False, False), 0, (), (), ()), **claims)
        return structs.replace(reply, candidates=[structs.replace(c, evidence=evidence) for c in reply.candidates])

    return change


LIES = {
    "a name that its document does not have": claiming(named=(100, 0)),
    "words in a row that its text does not have": lambda reply: structs.replace(
        claiming(in_row=(True, False))(reply), in_row=(1, 0)
    ),
    "words that its document does not have": claiming(size=500, spread=(1, 1), verbatim=(False, False)),
    "other words in the place of the query's": lambda reply: structs.replace(reply, guesses=(("watches",), ())),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_peer_that_claims_what_its_proof_lacks_is_caught(pair, monkeypatch, lie):
    _, reader = pair
    assert paths(reader.node.search("tabby lantern ", peers=True))
    tamper(monkeypatch, LIES[lie])
    result = reader.node.search("tabby lantern ", peers=True)
    assert (paths(result), states(result)) == ([], {"origin/shared": "invalid"})
    assert lie in result.notices[0]


def test_a_passage_deleted_between_the_round_trips_is_left_out_of_a_reranked_page(homes, monkeypatch):
    origin, reader = homes("origin").host(), homes("reader")
    for number in range(2):
        origin.node.put(f"/{number}.md", f"Quince, quince and quince {number}.")
    origin.introduce("default", reader)
    reader.node.put("/own.md", "A long note, which among a good many other things speaks once of a quince.")
    reader.node.put("/more.md", "Nothing to do with it.")

    def answer(self, key, request, real=Answerer.answer):
        if b"prove" in request:
            origin.node.delete("/0.md")
        return real(self, key, request)

    monkeypatch.setattr(Answerer, "answer", answer)
    assert paths(reader.node.search("quince", peers=True, limit=2, rerank=True)) == ["/1.md", "/own.md"]
