"""Which format a file is taken for, what lies inside a zip, and what a bad file may cost."""

import io
import json
import random
import subprocess
import sys
import zipfile

import pytest

from kith.ingest import extract as dispatch
from kith.ingest.extract import archive, formats, plain
from tests.formats import compound, office
from tests.formats.reading import passages, read, reasons, text_of
from tests.homes import write_files
from tests.ingest import samples

MAIL = samples.mail(1, "Clés", "the wheelbarrow")
WORDS = [(0, [("the wheelbarrow", b"")])]
GOOD = {
    "a.doc": compound.doc(WORDS),
    "a.ppt": compound.ppt([("One", "the wheelbarrow", False)]),
    "a.msg": compound.msg({0x37: "One", 0x1000: "the wheelbarrow"}, attach=[compound.outlook_object({"37010102": b"x"})]),
    "a.xls": office.xls([["the wheelbarrow", (1.5, "0%")]]),
    "a.zip": samples.zipped({"a.txt": "the wheelbarrow", "b.md": "# More"}),
    "a.ics": b"BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:the wheelbarrow\nDTSTART:20260303\nEND:VEVENT\nEND:VCALENDAR\n",
    "a.vcf": b"BEGIN:VCARD\nN:a;b\nNOTE;ENCODING=QUOTED-PRINTABLE;CHARSET=UTF-8:the wheelbarrow\nEND:VCARD\n",
    "a.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": ["the wheelbarrow"], "outputs": [{"text": "x"}]}]}).encode(),
    "a.mhtml": b"Content-Type: multipart/related; boundary=b\n\n--b\nContent-Type: text/html\n\nthe wheelbarrow\n--b--",
    "a.emlx": b"%d\n%b" % (len(MAIL), MAIL) + b'<?xml version="1.0"?>\n<!DOCTYPE plist><plist>flags</plist>',
    "a.rtf": rb"{\rtf1\deff0{\fonttbl{\f0\fcharset128 A;}}\trowd\cellx9 the wheelbarrow\cell\row\u233?\'95\\}",
    "a.go": b"package a\n// the wheelbarrow\nfunc (c *Cart) Push() {}\n",
}  # fmt: skip


@pytest.mark.parametrize(
    ("name", "data", "type"),
    [
        ("Maildir/cur/1772529300.M41P7.example.org:2,S", b"X-Odd: 1\n" + MAIL, "eml"),
        ("Maildir/new/1772529300.M41P7.host.pl", MAIL, "eml"),
        ("1772529300.4711_1.mail.example.org", MAIL, "eml"),
        ("new/1772529300.1.pdf", samples.pdf([[(72, 72, "the wheelbarrow")]]), "pdf"),
        ("new/1772529300.notes.md", "the wheelbarrow", "md"),
        ("inbox/17", b"X-Odd: 1\n" + MAIL, "eml"),
        ("Inbox", b"From - Tue Mar 03 09:15:00 2026\r\n" + MAIL, "eml"),
        ("scan", samples.pdf([[(72, 72, "the wheelbarrow")]]), "pdf"),
        ("report.v2", samples.word(["the wheelbarrow"]), "docx"),
        ("letter", compound.doc(WORDS), "doc"),
        ("new.doc", samples.word(["the wheelbarrow"]), "docx"),
        ("old.docx", compound.doc(WORDS), "doc"),
        ("page.doc", "<html><body><p>the wheelbarrow", "html"),
        ("page.xls", "<table><tr><td>the wheelbarrow".encode("utf-16"), "html"),
        ("fragment.xls", "\r\n<meta charset=utf-8><div>the wheelbarrow</div>", "html"),
        ("rich.doc", r"{\rtf1 the wheelbarrow}", "rtf"),
        ("wiki.doc", b"MIME-Version: 1.0\n" + GOOD["a.mhtml"], "html"),
        ("tabs.xls", "item\tcost\nthe wheelbarrow\t40\n", "tsv"),
        ("plain.doc", "the wheelbarrow", "txt"),
        ("genes.vcf", "##fileformat=VCFv4.2\nthe wheelbarrow\n", "txt"),
        ("NOTES", "From here on, the wheelbarrow\nstays in <table> the shed\n", "txt"),
        ("view.twig", "<html><body>{{ the wheelbarrow }}", "twig"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 16 else "",
)
def test_content_decides_where_the_name_does_not(name, data, type):
    (found,) = read(name, data)
    assert found.type == type
    assert b"the wheelbarrow" in found.text


def test_each_new_format_is_found_and_a_damaged_one_costs_only_itself(node, folder):
    damaged = {f"cut/{name}": GOOD[name][:60] for name in ("a.doc", "a.ppt", "a.msg", "a.xls", "a.zip", "a.ipynb")}
    report = node.add(write_files(folder, GOOD | damaged))
    assert [name for name in GOOD if not node.search("wheelbarrow", path=f"/docs/{name}").citations] == []
    assert {skip.path: skip.reason for skip in report.skipped} == {f"/docs/{name}": "corrupt" for name in damaged}
    assert not node.search('"flags"').citations


@pytest.mark.parametrize("name", GOOD)
def test_damage_anywhere_is_reported_as_damage(name):
    dice = random.Random(name)
    for _ in range(40):
        data = bytearray(GOOD[name])
        for _ in range(1 + len(data) // 300):
            data[dice.randrange(len(data))] = dice.randrange(256)
        assert not {"crashed", "unreadable"}.intersection(reasons(name, bytes(data)))


def locked_zip():
    data = bytearray(samples.zipped({"a.txt": "x"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.doc", compound.doc(WORDS, flags=0x100)),
        ("a.ppt", compound.ppt([("One", "x", False)], locked=True)),
        ("no ending", compound.compound({"EncryptedPackage": b"x"})),
        ("a.zip", locked_zip()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_locked_file_says_so(name, data):
    assert reasons(name, data) == ["locked"]


@pytest.mark.parametrize("name", GOOD)
def test_a_huge_file_is_refused_unread(name, tmp_path):
    with open(tmp_path / name, "w+b") as file:
        file.write(GOOD[name])
        file.truncate(formats.MOST_FILE_BYTES + 1)
        file.seek(0)
        assert [each.reason for each in dispatch.extract(name, file)] == ["too-large"]


@pytest.mark.parametrize("name", ["a.doc", "a.xlsx", "a.ipynb", "a.zip"])
def test_an_empty_file_is_not_called_damaged(name):
    assert reasons(name, b"") == ["no-text"]


def test_a_fault_in_kith_is_not_called_damage(monkeypatch):
    monkeypatch.setattr(plain, "as_utf8", None)
    (skipped,) = read("a.txt", "fine")
    assert skipped.reason == "crashed"
    assert "a fault in kith" in skipped.detail


def test_a_zip_gives_its_documents_under_safe_paths(node, folder):
    inner = samples.zipped({"deep.md": "marker"})
    names = ["work/a.txt", "../../up.txt", "win\\b.txt", ".git/config", "__MACOSX/._a.txt", "node_modules/c.js"]
    search = passages(node, folder, "a.zip", samples.zipped(dict.fromkeys(names, "marker") | {"in.zip": inner}))
    found = sorted(each.path.removeprefix("/docs/a.zip/") for each in node.list_documents(recursive=True).entries)
    assert found == ["in.zip/deep.md", "up.txt", "win/b.txt", "work/a.txt"]
    assert search("marker")


def test_a_damaged_entry_of_a_zip_costs_only_itself():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as written:
        written.writestr("bad.txt", "first")
        written.writestr("Gr__e.txt", "second")
    bad, good = read("a.zip", data.getvalue().replace(b"first", b"frist").replace(b"Gr__e", "Grüe".encode()))
    assert (bad.member, bad.reason) == ("bad.txt", "corrupt")
    assert (good.member, good.text) == ("Grüe.txt", b"second")


def test_a_zip_that_says_it_is_too_large_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(archive, "MOST_INNER_BYTES", 1000)
    assert reasons("a.zip", samples.zipped({"a.txt": "x", "b.txt": "x" * 1000})) == ["too-large"]


@pytest.mark.parametrize(("limit", "value"), [("MOST_INNER_BYTES", 100_000), ("MOST_INNER_FILES", 100)])
def test_zips_inside_zips_share_one_limit(limit, value, monkeypatch):
    data = samples.zipped({f"{at}.txt": "word " * 200 for at in range(10)})
    for _ in range(5):
        data = samples.zipped({f"{at}.zip": data for at in range(10)})
    monkeypatch.setattr(dispatch, limit, value)
    found = reasons("a.zip", data)
    assert found[-1] == "too-large"
    assert len(found) < 110


def test_a_mailbox_has_no_limit_on_its_attachments(monkeypatch):
    monkeypatch.setattr(dispatch, "MOST_INNER_FILES", 2)
    box = samples.mailbox(*(samples.mail(at, "s", "b", ("a.txt", b"attached")) for at in range(5)))
    assert text_of("a.mbox", box).count("attached") == 5


def test_a_version_is_told_without_importing_a_parser():
    script = "import sys; from kith.ingest.extract.formats import *; [version_of(f'a.{e}') for f in FORMATS for e in f.endings.split()]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"lxml", "pymupdf", "docx", "ast_grep_py", "pure_magic_rs", "xlrd"}.intersection(loaded)
