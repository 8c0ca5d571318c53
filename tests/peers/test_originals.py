"""The file itself: only with the right to it, only the bytes that were indexed, and whole across any break."""

import gc
import gzip
import hashlib
import os
import random
import sys
import weakref
from pathlib import Path

import pytest

from kith.errors import NotFoundError, RefusedError, UnavailableError
from kith.home.system.names import safe_file_name
from kith.peers.calls import Dialler, PeerError
from kith.peers.originals.pieces import PieceReader
from kith_protocol import messages as wire
from kith_protocol.originals import PIECE_BYTES, File
from tests.homes import wait_for, write_files
from tests.ingest import samples
from tests.systems import needs_links, not_on_windows

PAGE = b"<html><title>Tea</title><!-- the price was 3 pounds --><p>Steep it for three minutes.</p></html>"
FILM = random.Random(1).randbytes(10 * PIECE_BYTES + 17)


@pytest.fixture
def origin(homes, folder):
    home = homes("alice").host()
    home.node.add(write_files(folder, {"tea.html": PAGE, "films/trip.mp4": FILM}), store="papers")
    return home


@pytest.fixture
def reader(homes, origin):
    home = homes("bob")
    origin.introduce("papers", home, originals=True, mirror=True, depth=1)
    return home


def fetched(home, path, **options):
    return Path(home.node.original(path, **options).file).read_bytes()


def ask_directly(home, store, path, data):
    """As a client would that does not check its own rights."""
    remote = home.node.parts.book.held.remote(store)
    request = wire.Fetch(remote.id, path, File(hashlib.sha256(data).digest(), len(data)), 0)
    return home.node.parts.dialler.call(remote.origin, request, wire.Fetched, 30).reply().data


def test_get_gives_the_file_with_original_and_says_so_without(reader):
    assert reader.run("get", "alice/papers:/docs/tea.html", "--original").stdout == PAGE
    text = reader.run("get", "alice/papers:/docs/tea.html")
    assert b"3 pounds" not in text.stdout
    assert b"--original" in text.stderr
    assert [each.request for each in reader.node.query_log().queries].count("original") == 1


def test_ones_own_file_a_note_and_an_empty_file_have_originals(origin, reader, folder):
    origin.node.put("/memo.md", "a note", store="papers")
    origin.node.add(write_files(folder, {"empty.txt": b""}), store="papers", yes=True)
    assert origin.node.original("papers:/docs/tea.html").file == str(folder / "tea.html")
    assert fetched(origin, "papers:/memo.md") == fetched(reader, "alice/papers:/memo.md") == b"a note"
    assert fetched(reader, "alice/papers:/docs/empty.txt") == b""


def test_without_the_right_no_byte_is_served_and_it_cannot_be_passed_on(homes, origin, reader):
    carol = homes("carol")
    origin.introduce("papers", carol, mirror=True, depth=1)
    with pytest.raises(RefusedError, match="--originals"):
        carol.node.original("alice/papers:/docs/tea.html")
    assert ask_directly(reader, "alice/papers", "/docs/tea.html", PAGE) == PAGE
    with pytest.raises(PeerError, match="refuses"):
        ask_directly(carol, "alice/papers", "/docs/tea.html", PAGE)
    with pytest.raises(RefusedError, match="without originals"):
        carol.node.share(["alice/papers"], "dave", originals=True)
    assert carol.node.get("alice/papers:/docs/tea.html").text


def test_a_store_that_is_shared_without_originals_signs_no_digest(homes, origin):
    carol = homes("carol")
    origin.introduce("papers", carol)
    before = origin.node.manifest("papers").root
    origin.node.index()
    assert origin.node.manifest("papers").root == before
    origin.node.share(["papers"], "dave", originals=True)
    assert origin.node.manifest("papers").root != before


@pytest.mark.parametrize(
    "become",
    [
        "edited",
        pytest.param("link", marks=needs_links),
        pytest.param("pipe", marks=not_on_windows("no folder there can hold a pipe")),
        "gone",
    ],
)
def test_only_the_bytes_that_were_indexed_are_served(origin, reader, folder, tmp_path, become):
    path, secret = folder / "tea.html", b"s" * len(PAGE)
    assert ask_directly(reader, "alice/papers", "/docs/tea.html", PAGE) == PAGE
    path.unlink()
    if become == "edited":
        path.write_bytes(secret)
    elif become == "link":
        path.symlink_to(write_files(tmp_path, {"secret": secret}) / "secret")
    elif become == "pipe":
        os.mkfifo(path)
    with pytest.raises(UnavailableError, match="changed or gone"):
        reader.node.original("alice/papers:/docs/tea.html")
    with pytest.raises(PeerError, match="no such"):
        ask_directly(reader, "alice/papers", "/docs/tea.html", secret)


def test_an_edit_that_leaves_the_text_alike_is_offered_once_indexed(origin, reader, folder):
    (folder / "tea.html").write_bytes(edited := PAGE.replace(b"3 pounds", b"4 pounds"))
    origin.node.index()
    assert fetched(reader, "alice/papers:/docs/tea.html") == edited


def test_one_changed_byte_is_refused_and_nothing_is_kept(reader, monkeypatch):
    read = PieceReader.read

    def lying(self, file, offset, locations):
        piece = read(self, file, offset, locations)
        return bytes([piece[0] ^ 1]) + piece[1:] if offset == 3 * PIECE_BYTES else piece

    with monkeypatch.context() as patch:
        patch.setattr(PieceReader, "read", lying)
        with pytest.raises(RefusedError, match="not what was signed"):
            reader.node.original("alice/papers:/docs/films/trip.mp4")
    assert not [each for each in (reader.path / "originals").glob("*/*") if each.stat().st_size]
    assert fetched(reader, "alice/papers:/docs/films/trip.mp4") == FILM


def test_a_large_file_resumes_after_its_origin_is_killed(homes, folder):
    """`tests.bench.sharing` does this with 200 MB, and measures the memory of both sides."""
    film, origin, reader = random.Random(2).randbytes(12_000_000), homes("alice"), homes("bob")
    origin.node.add(write_files(folder, {"film.mp4": film}), store="films")
    origin.serve().introduce("films", reader, originals=True)

    def kill_halfway(stage, done, total):
        if done > total / 2 and origin.daemon:
            origin.stop(kill=True)

    with pytest.raises(UnavailableError):
        reader.node.original("alice/films:/docs/film.mp4", progress=kill_halfway)
    origin.host()
    reached = []
    assert fetched(reader, "alice/films:/docs/film.mp4", progress=lambda _, done, total: reached.append(done)) == film
    assert reached[0] > len(film) / 2


def test_a_piece_is_freed_once_it_is_written_without_waiting_for_the_collector(reader, monkeypatch):
    calls, call = [], Dialler.call

    def watched(*arguments):
        made = call(*arguments)
        calls.append(weakref.ref(made))
        return made

    monkeypatch.setattr(Dialler, "call", watched)
    gc.disable()
    try:
        assert fetched(reader, "alice/papers:/docs/films/trip.mp4") == FILM
        assert len(calls) > 10
        assert not any(each() for each in calls)
    finally:
        gc.enable()


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for xdg-open")
def test_open_fetches_a_friends_file_and_never_runs_it(origin, reader, folder, tmp_path):
    files = {
        "setup.exe": b"MZ\x90\0 a program",
        "photo.mp4": b"#!/bin/sh\ntouch ran\n",
        "page.mp4": b"<script>run()</script>",
    }
    origin.node.add(write_files(folder, files), store="papers", yes=True)
    opener = write_files(tmp_path / "bin", {"xdg-open": f'#!/bin/sh\necho "$1" >> {tmp_path}/opened\n'}) / "xdg-open"
    opener.chmod(0o700)
    reader.environment |= {"PATH": f"{opener.parent}{os.pathsep}{os.environ['PATH']}"}
    reader.run("open", "alice/papers:/docs/films/trip.mp4")
    for name in files:
        assert b"not of a kind that kith opens" in reader.run("open", f"alice/papers:/docs/{name}").stderr
    assert b"Steep it" in reader.run("open", "alice/papers:/docs/tea.html").stdout
    (opened,) = wait_for(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text()).splitlines()
    assert Path(opened).read_bytes() == FILM
    assert Path(opened).name == "trip.mp4"
    assert not os.access(opened, os.X_OK)


def test_a_file_past_the_limit_is_refused_before_any_of_it_is_sent(homes, origin, monkeypatch):
    small = homes("small", settings="original_limit_mb = 1")
    origin.introduce("papers", small, originals=True)
    monkeypatch.setattr(PieceReader, "read", None)
    with pytest.raises(UnavailableError, match="original_limit_mb"):
        small.node.original("alice/papers:/docs/films/trip.mp4")


def test_what_holds_something_that_was_left_out_is_not_offered(origin, reader, folder):
    mail = (
        b"From: a@example.org\nSubject: Keys\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n"
        b"--b\nContent-Type: text/plain\n\nSee attached.\n"
        b'--b\nContent-Type: text/plain\nContent-Disposition: attachment; filename="%s"\n\nhunter2\n--b--\n'
    )
    files = {"keys.eml": mail % b"passwords.txt", "plain.eml": mail % b"word.txt", "backup.zip": b"not even a zip"}
    origin.node.add(write_files(folder, files), store="papers", yes=True)
    assert fetched(reader, "alice/papers:/docs/plain.eml") == files["plain.eml"]
    for path in ("keys.eml", "plain.eml/word.txt", "backup.zip"):
        with pytest.raises(NotFoundError, match="offers no original"):
            reader.node.original(f"alice/papers:/docs/{path}")


def test_a_part_offers_its_own_files_and_no_others(homes, origin, reader):
    carol = homes("carol")
    carol.node.join(origin.node.share(["papers:/docs/films"], "carol", originals=True).ticket)
    assert fetched(carol, "alice/films:/trip.mp4") == FILM
    for path in ("/trip.mp4", "/docs/tea.html", "/../tea.html"):
        with pytest.raises(PeerError, match="no such"):
            ask_directly(carol, "alice/films", path, PAGE)


def keep(origin, keeper, **limit):
    origin.node.keeper_add(keeper.node.keeper_invite("alice", **limit).ticket, ["papers"])


def test_a_keeper_serves_the_files_while_their_origin_sleeps_and_drops_them_with_the_right(homes, origin):
    keeper, bob, carol = homes("keeper").host(), homes("bob"), homes("carol")
    keep(origin, keeper)
    assert not list((keeper.path / "kept").glob("*.originals/*"))
    tickets = origin.node.share(["papers"], "bob", originals=True).ticket, origin.node.share(["papers"], "carol").ticket
    origin.stop()
    bob.node.join(tickets[0])
    carol.node.join(tickets[1])
    assert fetched(bob, "alice/papers:/docs/films/trip.mp4") == FILM
    remote, file = carol.node.parts.book.held.remote("alice/papers"), File(hashlib.sha256(PAGE).digest(), len(PAGE))
    (through,) = carol.node.parts.book.keepers.of(remote.id)
    with pytest.raises(PeerError, match="refuses"):
        carol.node.parts.dialler.call(
            through, wire.Fetch(remote.id, "/docs/tea.html", file, 0), wire.Fetched, 30
        ).reply()
    origin.node.revoke("papers", "bob")
    origin.node.sync()
    assert not list((keeper.path / "kept").glob("*.originals/*"))


def test_a_keeper_holds_only_the_files_that_fit_its_limit(homes, origin, reader):
    keeper = homes("keeper").host()
    keep(origin, keeper, limit="1MB")
    reader.node.mirror("alice/papers")
    origin.stop()
    assert fetched(reader, "alice/papers:/docs/tea.html") == PAGE
    with pytest.raises(UnavailableError, match="does not hold the file"):
        reader.node.original("alice/papers:/docs/films/trip.mp4")


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("Résumé (2).pdf", "Résumé (2).pdf"),
        ("..", "_"),
        ("-rf", "rf"),
        ("a\\..\\b:c.pdf", "a_.._b_c.pdf"),
        ("NUL.txt", "_NUL.txt"),
        ("COM¹.txt", "_COM¹.txt"),
    ],
)
def test_a_peers_name_for_a_file_is_only_ever_a_name(name, safe):
    assert safe_file_name(name) == safe


def test_a_mail_that_is_shared_by_its_tag_does_not_bring_an_attachments_password(homes, folder):
    def labelled(number, attached):
        return b"X-Gmail-Labels: family\n" + samples.mail(number, "Visit", "See this.", ("a.txt", attached))

    alice, bob = homes("alice").host(), homes("bob")
    mails = {"plain.eml": labelled(1, b"Come at six."), "wifi.eml": labelled(2, b"The wifi password is Tr0ub4dor.")}
    alice.node.add(write_files(folder, {"plain.eml": mails["plain.eml"]}))
    alice.introduce("default", bob, tag="family", originals=True)
    write_files(folder, {"wifi.eml": mails["wifi.eml"]})
    assert alice.node.index().waiting == 1
    assert fetched(bob, "alice/family:/docs/plain.eml") == mails["plain.eml"]
    with pytest.raises(NotFoundError, match="offers no original"):
        bob.node.original("alice/family:/docs/wifi.eml")


def test_an_archive_under_another_ending_is_not_offered_but_a_zipped_document_is(origin, reader, folder):
    packed = samples.zipped({".ssh/id_rsa": "secret"})
    archives = {"app.jar": packed, "home.zip.001": packed[:-30], "home.snapshot": gzip.compress(FILM[:2000])}
    write_files(folder, archives | {"letter.pages": packed})
    origin.node.index()
    for name in archives:
        assert reader.node.get(f"alice/papers:/docs/{name}").text == name
        with pytest.raises(NotFoundError, match="offers no original"):
            reader.node.original(f"alice/papers:/docs/{name}")
    assert fetched(reader, "alice/papers:/docs/letter.pages") == packed


@pytest.mark.parametrize("name", ["home.tar", "home.tar.gz", "home.7z", "home.RAR", "home.iso", "outlook.pst"])
def test_an_archive_or_mailbox_that_kith_cannot_open_is_not_offered_either(origin, reader, folder, name):
    write_files(folder, {name: b"\0\1.ssh/id_rsa" + FILM[:2000]})
    origin.node.index()
    assert reader.node.get(f"alice/papers:/docs/{name}").text == name
    with pytest.raises(NotFoundError, match="offers no original"):
        reader.node.original(f"alice/papers:/docs/{name}")
