import pytest

from tests.homes import write_files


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
