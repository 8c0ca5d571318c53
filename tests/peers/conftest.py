import pytest

from kith_protocol import messages
from tests.homes import write_files
from tests.peers.keeping import lease


@pytest.fixture
def alice(homes, folder):
    """Serves the store `notes`, and keeps another to herself."""
    home = homes("alice").host()
    home.node.add(write_files(folder, {"tea.md": "# Tea\n\nSteep green tea for three minutes.\n"}), store="notes")
    home.node.put("/memo.md", "an embarrassing first draft", store="notes")
    home.node.put("/memo.md", "Oolong tea is partly oxidised.", store="notes", tags=["oolong"])
    home.node.put("/diary.md", "confidential tea gossip", store="diary")
    return home


@pytest.fixture
def bob(homes, alice):
    home = homes("bob", settings="peer_timeout_seconds = 20")
    alice.introduce("notes", home, depth=2, mirror=True)
    return home


@pytest.fixture
def keeper(homes, alice):
    """Keeps alice's `notes`. Name it before `bob`, so that his ticket names it."""
    home = homes("keeper").host()
    lease(alice, home)
    return home


@pytest.fixture
def queries_at(monkeypatch):
    """Given a hosting home, the list to which each query that reaches it is added."""

    def listen(home):
        heard = []

        def reply(key, data, real=home.hosting.answerer.reply):
            if isinstance(request := messages.read_request(data), messages.Ask):
                heard.append(request.query)
            return real(key, data)

        monkeypatch.setattr(home.hosting.answerer, "reply", reply)
        return heard

    return listen
