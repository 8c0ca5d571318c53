"""OCR as a stage of indexing, with the real models."""

import functools
import io
import os
import subprocess
import threading
import zipfile
from email.message import EmailMessage
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pymupdf
import pytest
from msgspec import structs
from PIL import Image

from kith.ingest.pipeline.reader import Reader
from kith.store.content import scans, sources
from tests.homes import paths, wait_for, write_files
from tests.ingest.scans import photo, picture, saved, scanned_pdf

LEASE = "The lease of the orchard ends in November"
TOKEN = "Deploy with this token:\nsk-Zq7Lm3Xc9Vb2Nr5Td8Kf4Hg6Jw3Ps7Ye2Ua9Bx5Cz8Dn4Em6Fr3G"


class CutOffError(Exception):
    pass


def reasons(report):
    return {skip.path: skip.reason for skip in report.skipped}


def kept_text(home, store="default"):
    """All the recognised text that a store's file holds, apart from its documents."""
    with home.node.parts.catalogue.require(store).read() as snapshot:
        keys = [key for (key,) in snapshot.db.execute("SELECT key FROM recognitions")]
        return "".join(each.text for each in scans.recognitions(snapshot.db, keys).values())


def test_scanned_pages_take_their_place_among_real_ones_and_are_marked(home, folder):
    document = scanned_pdf("A real first page about pears", picture(LEASE), "A real last page about plums")
    document.set_toc([[1, "Opening", 1], [1, "Terms", 2], [1, "Close", 3]])
    document[1].insert_text((15, 100), "Exhibit 4471")
    report = home.node.add(write_files(folder, {"lease.pdf": document.tobytes()}))
    assert (report.added, report.updated, report.recognised, report.skipped) == (1, 0, 1, [])
    assert home.node.get("/docs/lease.pdf").text.split("\n\n") == [
        "A real first page about pears",
        "Exhibit 4471",
        LEASE,
        "A real last page about plums\n",
    ]
    result = home.node.search("orchard")
    scanned, real = result.citations[0], home.node.search("plums").citations[0]
    assert (scanned.page, scanned.heading_path, scanned.recognised) == (2, ("Terms",), True)
    assert (real.page, real.heading_path, real.recognised) == (3, ("Close",), False)
    assert home.node.verify(result).citations[0].file == "unchanged"
    assert "OCR" in home.run("search", "orchard").stdout.decode()
    assert home.node.db_check().ok
    document[1].replace_image(document[1].get_images()[0][0], stream=saved(picture("Another lease")))
    write_files(folder, {"lease.pdf": document.tobytes()})
    assert home.node.verify(result).citations[0].file == "changed"


def test_ocr_comes_after_text_and_vectors_and_its_text_is_embedded(hybrid, folder):
    stages = []

    def progress(stage, done, total):
        if stage == "recognising" and stage not in stages:
            assert paths(hybrid.search("noodles", mode="semantic"))[0] == "/docs/pasta.md"
            assert hybrid.list_stores().stores[0].unrecognised == total == 1
        stages.append(stage)

    write_files(folder, {"pasta.md": "Boil the spaghetti.", "0001.png": saved(picture(LEASE))})
    hybrid.add(folder, progress=progress)
    assert list(dict.fromkeys(stages)) == ["reading", "embedding", "recognising"]
    assert paths(hybrid.search("when does the tenancy finish", mode="semantic"))[0] == "/docs/0001.png"


def test_ocr_resumes_and_reads_nothing_twice(home, folder):
    def interrupt(stage, done, total):
        if (stage, done) == ("recognising", 1):
            raise CutOffError

    pages = [picture("First comes the quince"), picture("Second comes the medlar")]
    write_files(folder, {"a.pdf": scanned_pdf(*pages).tobytes()})
    with pytest.raises(CutOffError):
        home.node.add(folder, progress=interrupt)
    assert home.node.index().recognised == 1
    text = home.node.get("/docs/a.pdf").text
    assert text == "First comes the quince\n\nSecond comes the medlar\n"

    (folder / "a.pdf").rename(folder / "moved.pdf")
    write_files(folder, {"reordered.pdf": scanned_pdf("A cover", *pages[::-1]).tobytes()})
    assert home.node.index().recognised == 0
    assert home.node.index(rebuild=True).recognised == 0
    assert home.node.get("/docs/moved.pdf").text == text
    assert home.node.get("/docs/reordered.pdf").metadata["recognised"] == "2-3"

    (home.path / "config.toml").write_text('model = "none"\nproviders = ["NoSuchProvider"]\n')
    assert home.json("add", folder, "-s", "other")["notices"] == []  # the models were not needed
    assert home.node.get("other:/docs/moved.pdf").text == text


def test_scans_are_read_inside_mail_and_archives_and_at_an_address(node, folder, tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("receipt.png", saved(picture("Paid for one wheelbarrow")))
        packed.writestr("private/passport.png", saved(picture("Passport of Ada Quill")))
    mail = EmailMessage()
    mail["Subject"], mail["From"] = "Papers", "a@example.org"
    mail.set_content("See attached.")
    mail.add_attachment(archive.getvalue(), "application", "zip", filename="papers.zip")
    assert node.add(write_files(folder, {"a.eml": mail.as_bytes()}), exclude=["private/"]).recognised == 1
    assert paths(node.search("wheelbarrow")) == ["/docs/a.eml/papers.zip/receipt.png"]
    assert paths(node.search("Quill")) == []

    site = write_files(tmp_path / "site", {"scan.pdf": scanned_pdf(picture(LEASE)).tobytes()})
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        assert node.add(f"http://127.0.0.1:{server.server_port}/scan.pdf").skipped == []
        server.shutdown()
    assert node.search("orchard").citations[0].recognised


def test_a_source_can_turn_ocr_off_and_on(home, folder):
    write_files(folder, {"lease.png": saved(picture(LEASE))})
    assert home.json("add", folder, "--no-ocr")["recognised"] == 0
    assert paths(home.node.search("orchard")) == []
    assert home.node.list_stores().stores[0].unrecognised == 0
    assert home.node.add(folder, ocr=True).recognised == 1
    assert paths(home.node.search("orchard")) == ["/docs/lease.png"]
    home.node.add(folder, ocr=False)
    assert paths(home.node.search("orchard")) == []
    assert paths(home.node.search("lease")) == ["/docs/lease.png"]
    assert kept_text(home) == ""


def test_recognised_credentials_are_neither_indexed_nor_kept(home, folder):
    write_files(folder, {"shot.png": saved(picture(TOKEN, size=(420, 70)))})
    assert reasons(home.node.add(folder)) == {"/docs/shot.png": "credentials"}
    assert paths(home.node.search("deploy")) == []
    assert kept_text(home) == ""
    os.utime(folder / "shot.png")
    report = home.node.index()
    assert report.recognised == 0
    assert reasons(report) == {"/docs/shot.png": "credentials"}


@pytest.mark.parametrize("how", ["deleted", "replaced", "source removed"])
def test_recognised_text_goes_with_its_document(home, folder, how):
    home.node.add(write_files(folder, {"a.png": saved(picture(LEASE)), "b.md": "tea"}))
    with home.node.parts.catalogue.require("default").read() as snapshot:
        stored = snapshot.db.execute("SELECT data FROM recognitions").get
    if how == "deleted":
        (folder / "a.png").unlink()
    elif how == "replaced":
        write_files(folder, {"a.png": saved(photo(0))})
    else:
        home.node.remove_source("docs")
    home.node.index()
    home.node.db_vacuum()
    remains = b"".join(file.read_bytes() for file in (home.path / "stores").iterdir())
    assert stored not in remains
    assert b"orchard" not in remains


def test_a_store_that_an_older_kith_shared_waits_for_consent_to_ocr(homes, folder):
    home, friend = homes("a").host(), homes("b")
    home.node.add(write_files(folder, {"a.md": "tea"}))
    home.introduce("default", friend)
    with home.node.parts.catalogue.require("default").write() as snapshot:
        sources.save(snapshot.db, structs.replace(sources.require(snapshot.db, "docs"), agreed=False))
    mixed = scanned_pdf("A covering letter", picture("Passport of Ada Quill"))
    write_files(folder, {"id.png": saved(picture("Licence of Ada Quill")), "letter.pdf": mixed.tobytes()})
    report = home.node.index()
    assert report.recognised == 0
    assert reasons(report) == {"/docs/id.png": "waiting", "/docs/letter.pdf": "waiting"}
    assert paths(friend.node.search("Quill", peers=True, timeout=60)) == []
    assert home.node.approve("default", yes=True).recognised == 2
    hits = friend.node.search("Quill", peers=True, timeout=60).citations
    assert {(hit.path, hit.recognised) for hit in hits} == {("/docs/id.png", True), ("/docs/letter.pdf", True)}


def test_the_daemon_recognises_a_scan_that_arrives(home, folder):
    home.node.add(write_files(folder, {"a.md": "tea"}))
    home.serve()
    write_files(folder, {"new.jpg": saved(picture(LEASE), "JPEG")})
    wait_for(lambda: home.node.search("orchard").citations, 120)


def test_a_bad_image_costs_only_itself(node, folder):
    good, locked = saved(picture(LEASE)), scanned_pdf(picture("Secret"))
    files = {
        "good.png": good,
        "cut.png": good[: len(good) // 2],
        "noise.jpg": os.urandom(5000),
        "bomb.png": saved(Image.new("1", (15_000, 15_000))),
        "icon.gif": saved(Image.new("L", (16, 16)), "GIF"),
        "script.png": b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 200 200\n",
        "holiday.jpg": saved(photo(1), "JPEG"),
        "locked.pdf": locked.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="x"),
    }
    assert reasons(node.add(write_files(folder, files))) == {
        "/docs/cut.png": "corrupt",
        "/docs/noise.jpg": "corrupt",
        "/docs/bomb.png": "too-large",
        "/docs/icon.gif": "no-text",
        "/docs/script.png": "corrupt",
        "/docs/holiday.jpg": "no-text",
        "/docs/locked.pdf": "locked",
    }
    assert paths(node.search("orchard")) == ["/docs/good.png"]
    assert paths(node.search("holiday")) == ["/docs/holiday.jpg"]
    assert node.index().recognised == 0


def test_a_page_whose_decoder_dies_costs_only_itself(node, folder, monkeypatch):
    children, start, draw = [], subprocess.Popen, Reader.draw
    monkeypatch.setattr(
        subprocess, "Popen", lambda *words, **more: children.append(start(*words, **more)) or children[-1]
    )

    def draw_and_kill(self, *job):
        for each in draw(self, *job):
            if not killed:  # a page is larger than the pipe, so it cannot have been sent yet
                killed.append(children[-1].kill())
            yield each

    killed = []
    monkeypatch.setattr(Reader, "draw", draw_and_kill)
    report = node.add(write_files(folder, {"a.pdf": scanned_pdf(picture("The quince"), picture(LEASE)).tobytes()}))
    assert [(skip.reason, skip.detail) for skip in report.skipped] == [("crashed", "page 1: its parser crashed")]
    assert node.get("/docs/a.pdf").text == f"{LEASE}\n"
    assert node.index().recognised == 0
    assert node.index(rebuild=True).skipped == []
    assert "quince" in node.get("/docs/a.pdf").text


def test_what_a_note_blacks_out_on_a_scan_stays_hidden(node, folder):
    document = scanned_pdf(picture("Agreed with the orchard\n\n\nAccount of Ada Quill"))
    cover = document[0].add_rect_annot((10, 55, 290, 85))
    cover.set_colors(stroke=(0, 0, 0), fill=(0, 0, 0))
    cover.update()
    node.add(write_files(folder, {"a.pdf": document.tobytes()}))
    assert node.get("/docs/a.pdf").text == "Agreed with the orchard\n"
