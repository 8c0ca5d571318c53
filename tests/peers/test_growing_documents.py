"""A copy of a large document that has only grown is sent its tail."""

import random

import pytest

from kith.peers.mirror.copying import Copy
from tests.peers.keeping import lease
from tests.peers.test_mirrors import converged


class Log:
    def __init__(self, alice, folder):
        self.alice, self.file, self.lines = alice, folder / "app.log", 0
        self.grow(14_000)

    def grow(self, count):
        with self.file.open("a") as file:
            file.writelines(
                f"12:00:{at % 60:02} request {at} was answered\n" for at in range(self.lines, self.lines + count)
            )
        self.lines += count
        self.alice.node.index()


@pytest.fixture
def log(alice, folder):
    return Log(alice, folder)


def test_a_mirror_and_a_keeper_are_sent_only_the_tail(homes, alice, bob, log):
    keeper = homes("keeper").host()
    lease(alice, keeper)
    assert bob.node.mirror("alice/notes").received > 450_000
    log.grow(10)
    assert bob.node.sync("alice/notes").stores[0].received < 10_000
    assert alice.node.sync().pushed[0].sent < 10_000
    assert converged(alice, bob)
    assert keeper.node.db_check().ok
    assert bob.node.search(f"request {log.lines - 1}").citations[0].lines.end == log.lines


def test_growth_during_the_first_copy_does_not_fetch_it_all_again(alice, bob, log):
    growths = [5, 5, 5, 5]

    def grow(stage, done, total):
        if growths:
            log.grow(growths.pop())

    assert bob.node.mirror("alice/notes", progress=grow).received < 1.5 * log.file.stat().st_size
    assert converged(alice, bob)


def test_any_mix_of_edits_moves_and_growth_converges(alice, bob, log, monkeypatch):
    monkeypatch.setattr(Copy, "start_from", None)  # starting over would hide a document that was put together wrongly
    draw = random.Random(5)

    def edit():
        text = log.file.read_text()
        at = draw.choice([0, len(text) // 2, len(text) - 200])
        log.file.write_text(f"{text[:at]}edited {draw.random()}{text[at + draw.choice([0, 150]) :]}")
        log.grow(0)

    def move_its_slot():
        alice.node.put("/filler.md", "x", store="notes")
        alice.node.delete(draw.choice(alice.node.list_documents(store="notes").entries[1:]).path, store="notes")

    changes = [edit, move_its_slot, lambda: log.grow(draw.choice([1, 3000]))]
    bob.node.mirror("alice/notes")
    for _ in range(6):
        draw.choice(changes)()
        meanwhile = draw.sample(changes, 2)
        bob.node.mirror("alice/notes", progress=lambda *_, meanwhile=meanwhile: meanwhile and meanwhile.pop()())
        bob.node.sync("alice/notes")  # the last change may have come after the last page
        assert converged(alice, bob)
