"""An edit costs what it changed."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kith.ingest.pipeline.anchors import Earlier
from kith.ingest.pipeline.chunking import MOST_BYTES, MOST_TOKENS, cut_chunks, estimate_tokens
from tests.homes import write_files

WORDS = "pear plum the of orchard ripened slowly because winter came early and nobody picked them".split()  # noqa: SIM905


def sentence(draw):
    return " ".join(draw.choices(WORDS, k=draw.randrange(4, 20))).capitalize() + "."


UNITS = {
    "log": lambda draw: (
        f"2026-03-01 10:{draw.randrange(60):02} worker {draw.randrange(999)} took {draw.random():.4f}\n"
    ),
    "paragraphs": lambda draw: " ".join(sentence(draw) for _ in range(draw.randrange(1, 9))) + "\n\n",
    "one line": lambda draw: sentence(draw) + " ",
    "one line, repeated": lambda draw: "the same line again\r\n",
    "no spaces": lambda draw: "".join(draw.choices("日本語果樹園冬梨", k=draw.randrange(5, 40))) + "。",
}


def pieces(text, cuts):
    return [text[cut.start : cut.end] for cut in cuts]


@given(st.sampled_from(sorted(UNITS)), st.integers(0, 10**6))
def test_each_edit_makes_at_most_three_new_chunks_which_still_cover_the_text(kind, seed):
    draw, unit = random.Random(seed), UNITS[kind]
    text = "".join(unit(draw) for _ in range(300))
    cuts = cut_chunks(text.encode(), ())
    for _ in range(6):
        start = draw.choice([0, len(text), draw.randrange(len(text)), draw.randrange(len(text))])
        edited = text[:start] + draw.choice(["", "x", unit(draw)[:200]]) + text[start + draw.choice([0, 1, 90, 2500]) :]
        old, new = text.encode(), edited.encode()
        again = cut_chunks(new, (), Earlier(old, cuts))
        assert len(set(pieces(new, again)) - set(pieces(old, cuts))) <= 3
        assert b"".join(b"".join(pieces(new, again)).split()) == b"".join(new.split())
        assert max(map(len, pieces(new, again))) <= MOST_BYTES
        assert max(map(estimate_tokens, pieces(new, again))) <= MOST_TOKENS
        assert [cut.first_line for cut in again] == [new.count(b"\n", 0, cut.start) + 1 for cut in again]
        assert cut_chunks(new, (), Earlier(new, again)) == again
        text, cuts = edited, again


def test_a_file_that_grows_line_by_line_is_not_cut_into_scraps():
    draw, text, cuts = random.Random(0), b"", []
    for _ in range(400):
        grown = text + UNITS["log"](draw).encode()
        text, cuts = grown, cut_chunks(grown, (), Earlier(text, cuts))
    assert len(cuts) < 1.5 * len(cut_chunks(text, ()))


def test_chunks_are_found_again_past_a_large_insertion():
    draw = random.Random(0)
    head, added, tail = ("".join(UNITS["paragraphs"](draw) for _ in range(count)).encode() for count in (50, 900, 50))
    cuts, new = cut_chunks(head + tail, ()), head + added + tail
    kept = pieces(new, cut_chunks(new, (), Earlier(head + tail, cuts)))
    assert len(set(pieces(head + tail, cuts)) - set(kept)) <= 2


@pytest.mark.parametrize("kind", ["file", "note"])
def test_an_append_and_an_edit_embed_only_their_own_chunks(hybrid, folder, kind):
    def save(lines):
        if kind == "file":
            hybrid.add(write_files(folder, {"diary.txt": "".join(lines)}), embed=False)
        else:
            hybrid.put("/diary.md", "".join(lines), embed=False)
        return hybrid.index().embedded

    draw = random.Random(0)
    lines = [f"{sentence(draw)}\n" for _ in range(330)]
    assert save(lines) > 12
    lines.append("A last line, and quite a long one at that, about the quince by the wall.\n" * 3)
    assert 1 <= save(lines) <= 3
    lines.insert(100, "A line in the middle.\n")
    assert 1 <= save(lines) <= 3
    assert hybrid.db_check().ok
