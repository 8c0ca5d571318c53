"""A note that holds a password reaches no new reader without consent, though its text does not change."""

import pytest

from kith.api.agent import Agent
from kith.errors import ConsentError

WIFI = "The wifi password is Tr0ub4dor&3x."


@pytest.fixture
def house(node):
    """Bob reads one folder, and carol one tag."""
    node.put("/house/a.md", "Hello", tags=["guests"])
    node.share(["default:/house"], "bob")
    node.share(["default"], "carol", tag="guests")
    node.put("/diary.md", WIFI)
    return node


def test_moving_it_into_a_shared_folder_needs_consent(house, home):
    for move in (house.move, Agent(house, allow_write=True, write_to=["default"]).move_note):
        with pytest.raises(ConsentError, match="bob"):
            move("/diary.md", "/house/")
    home.run("move", "/diary.md", "/house/", code=6)
    home.run("move", "/diary.md", "/house/", "--yes")
    assert house.move("/house/diary.md", "/house/wifi.md").readers == ("bob",)


def test_giving_it_a_shared_tag_needs_consent(house):
    house.move("/diary.md", "/house/", yes=True)
    with pytest.raises(ConsentError, match="carol"):
        house.put("/house/diary.md", WIFI, tags=["guests"])
    assert house.get("/house/diary.md").tags == ()


def test_going_back_to_a_version_that_held_it_needs_consent(house, home):
    house.put("/diary.md", "Ask me.")
    house.move("/diary.md", "/house/")
    with pytest.raises(ConsentError, match="bob"):
        house.restore_note("/house/diary.md", version=1)
    home.run("restore", "/house/diary.md", "--version", "1", "--yes")
    assert house.get("/house/diary.md").text == WIFI
