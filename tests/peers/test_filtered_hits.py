"""A peer's hits are held to the query's filters and exclusions, as far as their proofs can tell."""

import pytest
from msgspec import structs

from kith.search.peer_claims import UNWANTED_HITS
from kith_protocol import messages
from tests.homes import Home, paths, write_files

FILES = {
    "rust/2026-01-05 kettle.md": "---\ntags: [Kit/Iron]\nauthor: Ada Lovelace\nroom: Hall\n---\nTea from rusted kettles.",
    "rustic/2024-03-01 table.txt": "Tea at a long table. 🫖",
    "Thé/2025-06-01 cups.md": "Tea in green cups.",
}
KETTLE, TABLE, CUPS = (f"/docs/{name}" for name in FILES)
CHECKED = {
    "tag:kit": [KETTLE],
    "-tag:kit/iron": [TABLE, CUPS],
    "type:txt": [TABLE],
    "-type:txt": [KETTLE, CUPS],
    "author:lovelace": [KETTLE],
    "path:/docs/rust": [KETTLE],
    "path:thé": [CUPS],
    "path:*.md": [KETTLE, CUPS],
    "-path:/docs/rust": [TABLE, CUPS],
    "-path:*.md": [TABLE],
    "after:2025-06-01": [KETTLE, CUPS],
    "before:2025-06-01": [TABLE],
    "-kettles": [TABLE, CUPS],
    '-"green cups"': [KETTLE, TABLE],
}


@pytest.fixture(scope="module")
def friends(tmp_path_factory):
    root = tmp_path_factory.mktemp("filtered")
    origin, asker = Home(root / "alice", "alice").host(), Home(root / "bob", "bob")
    origin.node.add(write_files(root / "docs", FILES))
    origin.introduce("default", asker)
    yield origin, asker
    origin.close()
    asker.close()


@pytest.fixture
def careless(friends, monkeypatch):
    """Asks an origin that heeds no filter and no exclusion."""
    origin, asker = friends

    def reply(key, data, real=origin.hosting.answerer.reply):
        request = messages.read_request(data)
        if isinstance(request, messages.Ask | messages.Newest):
            request = structs.replace(request, filters=messages.Filters())
        if isinstance(request, messages.Ask):
            request = structs.replace(request, query="tea ")
        return real(key, messages.write_message(request))

    monkeypatch.setattr(origin.hosting.answerer, "reply", reply)
    return asker


def search(home, query, **filters):
    return home.node.search(query, peers=True, timeout=30, **filters)


@pytest.mark.parametrize("words", ["tea", ""])
@pytest.mark.parametrize(("narrowing", "wanted"), CHECKED.items())
def test_a_hit_that_the_query_rules_out_is_left_out_with_a_notice(careless, words, narrowing, wanted):
    result = search(careless, f"{narrowing} {words} " if words or ":" in narrowing else f"path:/docs {narrowing}")
    assert sorted(paths(result)) == sorted(wanted)
    assert f"alice/default: {UNWANTED_HITS}." in result.notices


def test_metadata_inflections_and_emoji_are_checked_too(careless):
    assert paths(search(careless, "tea ", meta={"room": "hall"})) == [KETTLE]
    assert paths(search(careless, '-kettle -"🫖" tea ')) == [CUPS]


@pytest.mark.parametrize("narrowing", [*CHECKED, "path:/docs/rus", "-path:/docs/thé", "-path:rust", "-long -cup"])
def test_an_honest_peer_loses_no_hit(friends, narrowing):
    origin, asker = friends
    for query in (f"tea {narrowing}", f"path:/docs {narrowing}"):
        result = search(asker, query)
        assert sorted(paths(result)) == sorted(paths(origin.node.search(query)))
        assert result.notices == ()
