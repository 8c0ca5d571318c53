"""Charsets, Markdown's structure, feeds, and encoded data inside text."""

import base64
import random

import pytest

from tests.formats.reading import passages, read, text_of

NOISE = random.Random(1).randbytes(30_000)
ATOM = '<feed xmlns="http://www.w3.org/2005/Atom">{}</feed>'


@pytest.mark.parametrize(
    ("name", "text", "charset"),
    [
        ("a.txt", "Mąż poszedł do sklepu po świeże bułki.", "iso-8859-2"),
        ("a.txt", "Привет, как дела? Всё хорошо.", "iso-8859-5"),
        ("a.txt", "Le cœur de l'œuvre coûte 5 € à Noël.", "iso-8859-15"),
        ("a.md", "Müller;Köln", "cp1252"),
        ("a.csv", "Müller, Köln, Straße, Bären, größer, für, Tür, Käse", "cp850"),
        ("a.txt", "こんにちは世界", "iso-2022-jp"),
        ("a.html", '<meta charset="iso-8859-2"><p>Mąż', "iso-8859-2"),
        ("a.xml", '<?xml version="1.0" encoding="ISO-8859-2"?><a>Mąż', "iso-8859-2"),
    ],
)
def test_older_charsets_are_read(name, text, charset):
    assert text.rpartition(">")[2] in text_of(name, text.encode(charset))


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (rb"\deff1{\fonttbl{\f0\fcharset0 A;}{\f1\fcharset204 B;}}\'e4\'e0 \f0 \'e9 \plain \'e4\'e0", "да é да"),
        (rb"\ansicpg1251{\fonttbl{\f0\fcharset204 A;}{\f1\fcharset0 B;}}\f1 caf\'e9", "café"),
        (rb"\ansicpg932 \'95\\\'8e\'a6\'83\{", "表示ボ"),
        (b"\\ansicpg932 " + "表示ボ".encode("cp932"), "表示ボ"),
        (rb"\mac caf\'8e \u-10179?\u-8704?", "café 😀"),
    ],
)
def test_rtf_follows_its_fonts_charsets(body, text):
    assert text_of("a.rtf", b"{\\rtf1" + body + b"}") == text


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("# A\n\n- ```\n  # no\n  ```\n\n## B\n", [("A",), ("A", "B")]),
        ("# A\n\n<!--\n# no\n-->\n\n## B\n", [("A",), ("A", "B")]),
        ("# A\n\n    # no\n\n## *B* `c` [d](e.md) [[F]] {#g} ##\n", [("A",), ("A", "B c d F")]),
        ("\ufeff# É\r\n\r\nTwo\r\nlines\r\n---\r\n", [("É",), ("É", "Two lines")]),
    ],
)
def test_markdown_headings_are_commonmarks(text, paths):
    assert [section.headings for section in read("a.md", text)[0].sections] == paths


def test_hashtags_are_told_from_numbers_colours_and_code():
    text = "#first a\u00a0#quote #2024-plan #decade #été #हिंदी #a/b, #12 #1st #1a2b3c #ffffff c#d `x #no`\n\n```\n #no\n```\n\n[summary]: #summary\n"
    assert read("a.md", text)[0].tags == ("first", "quote", "2024-plan", "decade", "été", "हिंदी", "a/b")


def test_links_are_found_in_frontmatter_and_in_every_spelling():
    text = '---\nup: "[[Parent]]"\nsee: [[Other|o]]\nalso: "[x](front.md)"\n---\n[a](a.md) [b](my note.md) [c][1] [[D#e]] `[[no]]` <x@example.org> [w](https://example.org)\n\n[1]: c.md\n'
    assert set(read("a.md", text)[0].links) == {
        "[[Parent]]",
        "[[Other]]",
        "front.md",
        "a.md",
        "my note.md",
        "c.md",
        "[[D]]",
    }


def test_feed_entries_that_share_a_link_stay_apart_and_keep_their_names():
    def members(*titles):
        items = "".join(f"<item><title>{title}</title><link>https://example.org/log</link></item>" for title in titles)
        return {each.title: each.member for each in read("a.rss", f"<rss><channel>{items}</channel></rss>")}

    before, after = members("One", "Two"), members("Three", "Two")
    assert len(set(before.values())) == 2
    assert before["Two"] == after["Two"]


def test_atom_text_is_not_markup():
    entry = '<entry><id>1</id><title type="text">a &lt;b c</title><content type="text">if x &lt;y then stop</content></entry>'
    assert text_of("a.atom", ATOM.format(entry)) == "a <b c if x <y then stop"


@pytest.mark.parametrize("text", ["<farm><feed>barley</feed></farm>", "<feed><sack>barley</sack></feed>"])
def test_other_xml_with_a_feed_element_is_text(text):
    assert text_of("a.xml", text) == text


@pytest.mark.parametrize(
    "blob",
    [
        f"![photo](data:image/png;base64,{base64.b64encode(NOISE).decode()})",
        base64.encodebytes(NOISE[:-1]).decode(),
        f'"{NOISE.hex()}"',
    ],
    ids=["inline image", "wrapped", "hex"],
)
def test_encoded_data_is_in_no_passage_and_spans_stay_true(blob, node, folder):
    text = f"# Shed\n\nThe felt has split.\n\n{blob}\n\nBuy clout nails.\n"
    hits = passages(node, folder, "a.md", text)("shed")
    assert sum(len(hit.snippet) for hit in hits) < 70
    (last,) = [hit for hit in hits if "nails" in hit.snippet]
    assert text[last.span.start : last.span.end] == last.snippet
    assert last.lines.end == text.count("\n")
    assert node.get("/docs/a.md").text == text


def test_hashes_genes_and_paths_are_not_taken_for_encoded_data(node, folder):
    hashes = [NOISE[at : at + 32].hex() for at in range(0, 320, 32)]
    text = "\n\n".join(
        [
            "\n".join(hashes),
            "GATTACA" * 60,
            "\n".join(["src/Main2/java/org/example/deep/folder/of/many/more/parts/Widget"] * 9),
        ]
    )
    search = passages(node, folder, "a.txt", text)
    assert [len(search(query)) > 0 for query in (hashes[5], "widget")] == [True, True]
    assert any("GATTACA" in hit.snippet for hit in search("a") + search("widget") + search(hashes[9]))
