import json
import zipfile

import pymupdf
import pytest

from kith.ingest.extract import package
from kith.ingest.extract.result import Skipped
from tests.formats.reading import read, text_of
from tests.homes import paths, write_files
from tests.ingest import samples

ODT = '<d xmlns:t="t"><body><text><h t:outline-level="1">Garden</h><p>sow<s/>beans<note><p>in May</p></note></p></text></body></d>'
PAGE = """<html><head><title>Bees</title><meta name="author" content="A. Keeper"><script>var hidden</script></head><body>
<nav><a href="/">Home menu</a></nav><div class="sidebar"><a href="/x">Other stories</a></div>
<article><h1>Bees</h1><p>They <b>sw</b>arm in spring, when the hive has grown too crowded for them all.</p><h2>Honey</h2>
<table><tr><td>jars</td><td><p>12</p></td></tr></table></article><footer>Legal notice</footer></body></html>"""
FILES = {
    "a.docx": (
        samples.word(),
        ["inserted words", "boxed words", "rent | 900", "running head", "small print", "a margin remark"],
        ["struck"],
    ),
    "a.pptx": (samples.slides(), ["first words Plans grouped words spoken words"], []),
    "a.xlsx": (
        samples.workbook({"Q1": [["item", "cost"], ["nails", 12]], "Empty": [], "Q2": [["glue", 0.5]]}),
        ["nails | 12", "glue | 0.5"],
        ["12.0"],
    ),
    "a.epub": (samples.book([("Out", "we set sail"), ("Home", "we came back")]), ["we set sail we came back"], []),
    "a.odt": (samples.zipped({"content.xml": ODT}), ["sow beans", "in May"], []),
    "a.html": (PAGE, ["They swarm in spring", "jars | 12"], ["Home menu", "Other stories", "Legal notice", "hidden"]),
    "a.rtf": (
        rb"{\rtf1\ansi\ansicpg1250{\fonttbl{\f0 Arial;}}\'9al\u283?ch{\footnote below}{\*\junk no}\par end}",
        ["šlěch end below"],
        ["Arial", "no"],
    ),
    "a.srt": (
        "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>Good</i>\r\nevening\r\n\r\n2\r\n00:00:03,000 --> 00:00:04,000\r\nall\r\n",
        ["Good evening all"],
        ["-->"],
    ),
    "a.eml": (samples.mail(1, "Grüße", "see you at the café"), ["see you at the café", "Subject: Grüße"], []),
    "a.org": ("#+TITLE: Chores\n* Kitchen\nwash up\n", ["wash up"], []),
    "a.rst": ("Guide\n=====\n\nread me\n", ["read me"], []),
    "a.py": ("def parse_rows():\n    pass\n", ["parse_rows"], []),
}


@pytest.mark.parametrize("name", FILES)
def test_what_a_reader_sees_is_extracted_and_found(name, node, folder):
    data, seen, unseen = FILES[name]
    text = text_of(name, data)
    assert [phrase for phrase in seen if phrase not in text] == []
    assert [phrase for phrase in unseen if phrase in text] == []
    node.add(write_files(folder, {name: data}))
    assert paths(node.search(seen[0]))[0] == f"/docs/{name}"


def test_hits_carry_their_page_headings_and_metadata(node, folder):
    report = samples.pdf([[(72, 72, "Preface words")], [(72, 72, "Soil"), (72, 120, "heavy clay")]], [[1, "Soil", 2]])
    rows = [
        ["Stock list"],
        [],
        ["item", "cost", "shop"],
        *[["nails", number, "here"] for number in range(400)],
        ["anvil", 90, "there"],
    ]
    files = {
        "r.pdf": report,
        "s.pptx": samples.slides(),
        "w.xlsx": samples.workbook({"Tools": rows}),
        "c.csv": "name;town\n" + "someone;somewhere\n" * 400 + "Ines;Porto\n",
        "t.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\nhello\n\n01:02:03.000 --> 01:02:04.000\n<v Ann>farewell\n",
        "b.epub": samples.book([("Out", "we set sail"), ("Home", "moored at last")]),
    }
    node.add(write_files(folder, files))
    expected = {
        "clay": (2, ("Soil",)),
        "spoken": (2, ("Plans",)),
        "anvil": ("Tools", ("Tools", "item | cost | shop")),
        "Porto": (None, ("name | town",)),
        "farewell": ("01:02:03", ()),
        "moored": (None, ("Home",)),
    }
    hits = {word: node.search(word).citations[0] for word in expected}
    assert {word: (hit.page, hit.heading_path) for word, hit in hits.items()} == expected
    assert (hits["clay"].title, hits["clay"].metadata["creator"]) == ("Field report", "A. Surveyor")


@pytest.mark.parametrize("order", ["right first", "line by line"])
def test_columns_are_read_one_after_the_other_however_they_were_drawn(order):
    left, right = (
        [(x, 100 + 12 * row, f"{side} column has line number {row} of its running text") for row in range(6)]
        for x, side in ((50, "left"), (320, "right"))
    )
    drawn = (
        right + left if order == "right first" else [each for pair in zip(left, right, strict=True) for each in pair]
    )
    assert text_of("a.pdf", samples.pdf([drawn])) == " ".join(text for _, _, text in left + right)


def test_a_word_broken_at_a_lines_end_is_mended_and_a_compound_is_kept():
    page = [(72, 72, "an inter-\nnational and well-\nknown matter, done well")]
    assert text_of("a.pdf", samples.pdf([page])) == "an international and well-known matter, done well"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_text_reads_alike_however_it_was_saved(encoding, node, folder):
    node.add(
        write_files(
            folder,
            {"a.md": "---\r\ntags: [food]\r\n---\r\n# Café\r\n\r\nThe crème brûlée costs 5 €.\r\n".encode(encoding)},
        )
    )
    hit = node.search("creme brulee").citations[0]
    assert (hit.title, hit.tags) == ("Café", ("food",))
    assert "crème brûlée costs 5 €" in hit.snippet


def test_old_mac_line_ends_and_colour_codes_hide_nothing(node, folder):
    node.add(write_files(folder, {"a.md": "---\rtags: [x]\r---\r# Title\r\rone\r\r## Part\r\r\x1b[32mgreen\x1b[0m\r"}))
    hit = node.search("green").citations[0]
    assert (hit.tags, hit.heading_path) == (("x",), ("Title", "Part"))


def test_escapes_in_json_hide_no_word(node, folder):
    node.add(write_files(folder, {"a.json": json.dumps({"note": "first\nsecond Zürich 東京"})}))
    assert [len(node.search(word).citations) for word in ("second", "zurich", "東京")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("block", "title", "tags", "metadata"),
    [
        (
            "---\ntitle: Plan\nauthor: Ann\ntags: a, b\nv: 1.10\n---",
            "Plan",
            ("a", "b"),
            {"creator": "Ann", "v": "1.10"},
        ),
        ("---\ntitle: Rust: a tour\ntags: [x, y]\n---", "Rust: a tour", ("x", "y"), {}),
        ('+++\ntitle = "T"\ndate = 2026-01-02\n+++', "T", (), {"date": "2026-01-02"}),
        ("---\njust a rule and prose\n---", "", (), {}),
        ("---\na: &a [*a, *a]\nb: " + "[" * 50_000 + "\n---", "", (), {}),
    ],
    ids=["yaml", "as typed", "toml", "none", "nested"],
)
def test_frontmatter_becomes_metadata_and_tags(block, title, tags, metadata):
    (found,) = read("a.md", f"{block}\nbody\n")
    assert (found.title, found.tags) == (title, tags)
    assert metadata.items() <= found.metadata.items()


def test_a_mailbox_gives_a_document_for_each_message_and_attachment(node, folder):
    first = samples.mail(
        1, "Roof", "the slates are loose\n\nFrom here it looks bad", ("quote.docx", samples.word(["lead flashing"]))
    )
    node.add(write_files(folder, {"in.mbox": samples.mailbox(first)}))
    before = node.search("slates").citations[0]
    report = node.add(
        write_files(folder, {"in.mbox": samples.mailbox(samples.mail(2, "Re: Roof", "ladders on Friday"), first)})
    )
    assert (report.added, report.updated, report.unchanged) == (1, 0, 2)
    assert node.search("slates").citations[0].document_id == before.document_id
    assert "looks bad" in before.snippet
    assert node.search("ladders").citations[0].heading_path == ("Roof",)
    assert paths(node.search("flashing")) == [f"{before.path}/quote.docx"]


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.pdf", samples.pdf([[(9, 9, "x")]], encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="pw"), "locked"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "locked"),
        ("a.pdf", samples.pdf([[]]), "no-text"),
        ("a.pdf", b"not a pdf", "corrupt"),
        ("a.docx", samples.word()[:2000], "corrupt"),
        ("a.mp4", b"ftyp", "unsupported"),
        ("a.dat", bytes(range(256)) * 40, "unsupported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_gives_nothing_says_why(name, data, reason):
    assert [each.reason for each in read(name, data)] == [reason]


def test_a_private_key_is_not_indexed(node, folder):
    report = node.add(write_files(folder, {"a.txt": "-----BEGIN OPENSSH PRIVATE KEY-----\n"}))
    assert [skip.path for skip in report.skipped] == ["/docs/a.txt"]
    assert not node.search("openssh").citations


def test_an_archive_that_expands_too_far_is_refused_unopened(monkeypatch):
    data = samples.zipped({"word/document.xml": bytes(2 << 20)})
    monkeypatch.setattr(package, "MOST_EXPANDED_BYTES", 1 << 20)
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *_, **__: pytest.fail("a part was opened"))
    assert [each.reason for each in read("a.docx", data)] == ["too-large"]


def test_xml_entities_read_no_file(tmp_path):
    (tmp_path / "secret").write_text("classified")
    content = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{tmp_path.as_uri()}/secret">]><d><body><p>open &x;</p></body></d>'
    assert text_of("a.odt", samples.zipped({"content.xml": content})) == "open &x;"


def test_messages_nested_too_deep_are_cut_off():
    data = samples.mail(0, "core", "x")
    for number in range(1, 12):
        data = samples.mail(number, "wrap", "x", ("inner.eml", data))
    assert [each.reason for each in read("a.eml", data) if isinstance(each, Skipped)] == ["too-large"]
