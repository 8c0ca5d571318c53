"""What the daemon renders for the page, without a browser."""

import io
import sys
import time
from contextlib import closing

import pymupdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from kith.api.page.following import follow
from kith.api.page.merging import merge
from kith.api.page.opening import open_original
from kith.api.page.reader import Reader
from kith.errors import ConflictError, NotFoundError, RefusedError
from kith.render import parts
from kith.render.document import LaidOut, render
from kith.render.tree import Element
from kith.render.worker import RenderError, Worker
from tests.homes import wait_for, write_files
from tests.ingest import samples

LAYOUTS = ["markdown", "delimited", "prose", "mail", "lines"]
SCRAPS = [
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    "```",
    "~~~py",
    "# ",
    "> ",
    "- [ ] ",
    " | ",
    "|-|",
    '"',
    ",",
    "é😀",
    "word ",
    "[[",
    "]]",
]
SCRAPS += ["<b>", "[x](", "javascript:", "http://h.example", ")", "![", "==", "[^1]", ": ", "\0", "\ufeff", "---\n"]
texts = st.lists(st.sampled_from(SCRAPS), max_size=60).map("".join)


def walk(nodes):
    for node in nodes:
        if isinstance(node, Element):
            yield node
            yield from walk(node.children)


def text_of(node):
    return node if isinstance(node, str) else "".join(map(text_of, node.children))


def rendered(text, layout="markdown", path="/a.md"):
    laid_out = LaidOut(text.encode(), path, layout)
    return [render(laid_out.piece(part)) for part in laid_out.parts]


def tagged(nodes, tag):
    return [each for each in walk(nodes) if each.tag == tag]


@pytest.fixture(scope="module")
def worker():
    with closing(Worker()) as worker:
        yield worker


@pytest.fixture
def reader(node, worker):
    return Reader(node.parts, worker)


@given(texts, st.sampled_from(LAYOUTS))
def test_parts_cover_the_text_in_order_and_each_renders_with_only_safe_addresses(text, layout):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parts, "PART_BYTES", 16)
        data, laid_out = text.encode(), LaidOut(text.encode(), "/a.py", layout)
    assert b"".join(data[part.start : part.end] for part in laid_out.parts) == data[laid_out.parts[0].start :]
    for part in laid_out.parts:
        assert part.first_line == data.count(b"\n", 0, part.start) + 1
        for each in walk(render(laid_out.piece(part))):
            assert each.attributes.get("href", "http://").startswith("http://")


def test_a_fence_a_table_and_a_reference_link_carry_on_across_parts():
    fence = "```python\n" + "def f(): pass\n\n" * 8000 + "```\n\n"
    table = "| Name | Size |\n|---|---|\n" + "| a | 1 |\n" * 12_000
    shown = rendered(f"See [the end][end].\n\n{fence}{table}\n[end]: https://end.example\n")
    everything = [each for part in shown for each in part]
    assert len(shown) > 6
    assert tagged(shown[0], "a")[0].attributes["href"] == "https://end.example"
    assert [text_of(each) for each in tagged(everything, "p")] == ["See the end."]
    assert sum(text_of(each) == "def" for each in tagged(everything, "span")) == 8000
    assert sum(text_of(each) == "a1" for each in tagged(everything, "tr")) == 12_000


@pytest.mark.parametrize("padding", [0, 400_000])
def test_an_outline_has_plain_headings_and_no_comment_from_code(padding):
    text = f"# One\n\n```sh\n# not a heading\n```\n\n{'x' * padding}\n\n## *Two* `b`\n".encode()
    outline = LaidOut(text, "/a.md", "markdown").outline
    assert [(each.text, each.start) for each in outline] == [("One", 0), ("Two b", text.index(b"## "))]


def test_each_part_of_a_long_csv_has_the_header_and_no_cell_is_cut():
    shown = rendered("Name;Note\r\n" + 'a;"one\r\ntwo; three"\r\n' * 9000, "delimited")
    rows = [[text_of(cell) for cell in row.children] for part in shown for row in tagged(part, "tr")]
    assert rows.count(["Name", "Note"]) == len(shown) > 2
    assert rows.count(["a", "one\r\ntwo; three"]) == 9000


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_blocks_say_which_of_the_files_lines_they_show(ending):
    [shown] = rendered("---\ntitle: T\n---\n# One\n\ntwo\nlines\n\n```\ncode\n```\n".replace("\n", ending))
    lines = {
        text_of(each): (each.attributes["data-line"], each.attributes["data-last"])
        for each in walk(shown)
        if "data-last" in each.attributes
    }
    assert lines == {"One": (4, 4), "two\nlines": (6, 7), "code": (10, 10)}


@pytest.mark.parametrize("name", ["a.py", "a.rs", "a.json", "a.xml", "a.sh"])
def test_code_is_shown_with_its_own_lines(node, reader, folder, name):
    node.add(write_files(folder, {name: "<a>\n\n  b\n</a>\n"}))
    [source] = reader.read("default", f"/docs/{name}").shown[0].elements
    assert source.attributes["class"] == "source"
    assert list(map(text_of, source.children)) == ["<a>", "", "  b", "</a>"]


def test_a_word_file_has_its_headings_and_an_outline(node, reader, folder):
    node.add(write_files(folder, {"minutes.docx": samples.word()}))
    reading = reader.read("default", "/docs/minutes.docx")
    assert [each.text for each in reading.outline] == ["Budget"]
    assert [text_of(each) for each in tagged(reading.shown[0].elements, "h1")] == ["Budget"]


def test_each_sheet_is_a_table_of_its_own_under_its_name(node, reader, folder):
    sheets = {"In": [["Who", "Sum"], ["Ann", 1]], "Out": [["What", "Cost"], ["Tea | milk", 2]]}
    node.add(write_files(folder, {"a.xlsx": samples.workbook(sheets)}))
    [shown] = reader.read("default", "/docs/a.xlsx").shown
    assert list(map(text_of, shown.elements)) == ["In", "WhoSumAnn1", "Out", "WhatCostTea | milk2"]


def test_reading_on_in_a_document_that_has_changed_is_refused(node, reader, worker):
    node.put("/a.md", "one")
    first = reader.read("default", "/a.md").document.content_hash
    node.put("/a.md", "two")
    with pytest.raises(ConflictError):
        Reader(node.parts, worker).part("default", "/a.md", first, 0)


def test_a_passage_is_located_on_a_rotated_page(node, reader, folder):
    with pymupdf.open(stream=samples.pdf([[(72, 100, "Earthworms were counted here")]])) as document:
        document[0].set_rotation(180)
        node.add(write_files(folder, {"a.pdf": document.tobytes()}))
    span = node.search("earthworms").citations[0].span
    [box] = reader.picture("default", "/docs/a.pdf", start=span.start, end=span.end, words=["earthworms"]).matches
    assert box.right == pytest.approx(1 - 72 / 595, abs=0.01)
    assert box.bottom == pytest.approx(1 - 90 / 842, abs=0.01)


def test_a_passage_is_located_on_a_scan(node, reader, folder):
    with pymupdf.open() as document:
        page = document.new_page(width=400, height=200)
        page.insert_text((40, 60), "The boiler was serviced in March", fontsize=16)
        page.insert_text((40, 150), "The warranty ends next winter", fontsize=16)
        node.add(write_files(folder, {"scan.png": page.get_pixmap(dpi=150).tobytes("png")}))
    span = node.search("warranty").citations[0].span
    picture = reader.picture("default", "/docs/scan.png", start=span.start, end=span.end, words=["warranty"])
    [box] = picture.matches
    assert box.left < 100 / 400 < box.right
    assert box.top < 145 / 200 < box.bottom
    assert Image.open(io.BytesIO(picture.jpeg)).size == (picture.width, picture.height)


def test_a_file_that_can_no_longer_be_drawn_is_an_error_of_its_own(node, reader, folder):
    node.add(write_files(folder, {"a.pdf": samples.pdf([[(72, 100, "Words")]])}))
    with pytest.raises(RenderError):
        reader.picture("default", "/docs/a.pdf", page=9)
    assert reader.picture("default", "/docs/a.pdf").pages == 1


def test_rendering_that_hangs_costs_only_itself(worker, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(RenderError):
        patch.setattr("kith.render.worker.MOST_SECONDS", 0.2)
        worker.call(time.sleep, 600)
    assert worker.call(len, "abc") == 3


def test_links_lead_by_path_name_and_id(node):
    id = node.put("/in/Two words.md", "# The title").id
    for link in ("Two%20words.md", "../in/Two words", "[[two WORDS]]", "[[The title]]", f"id:{id}"):
        assert follow(node.parts, "default", "/in/a.md", link).path == "/in/Two words.md"
    with pytest.raises(NotFoundError):
        follow(node.parts, "default", "/in/a.md", "../../../etc/passwd")


def test_a_merge_keeps_every_line_that_either_side_added(node):
    lines = st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=6)

    @given(lines, lines, lines)
    def check(base, mine, theirs):
        node.put("/a.md", "\n".join(theirs))
        merged = merge(node.parts, "default", "/a.md", "\n".join(base), "\n".join(mine))
        assert {*mine, *theirs} - {*base} <= set(merged.text.split("\n"))

    check()


@pytest.mark.skipif(sys.platform != "linux", reason="only xdg-open can be stood in for")
def test_only_a_harmless_file_of_ones_own_is_handed_to_the_systems_opener(node, folder, tmp_path, monkeypatch):
    opener = write_files(tmp_path, {"bin/xdg-open": f'#!/bin/sh\necho "$1" >> {tmp_path}/opened\n'}) / "bin/xdg-open"
    opener.chmod(0o755)
    monkeypatch.setenv("PATH", str(opener.parent))
    node.add(write_files(folder, {"a.md": "tea", "run.sh": "#!/bin/sh\necho tea"}))
    with pytest.raises(RefusedError):
        open_original(node.parts, "default", "/docs/run.sh")
    open_original(node.parts, "default", "/docs/a.md")
    wait_for((tmp_path / "opened").exists)
    assert wait_for((tmp_path / "opened").read_text) == f"{folder / 'a.md'}\n"


@pytest.mark.parametrize("opening", ["[note]: ", "```"])
def test_a_long_line_is_never_cut_inside_a_character(opening):
    laid_out = LaidOut(f"Text\n\n{opening}{'茶' * 3000}\n{'more words' * 9000}\n".encode(), "/a.md", "markdown")
    assert "more words" in laid_out.piece(laid_out.parts[-1]).text
