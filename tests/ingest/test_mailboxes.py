"""A mailbox that has changed costs only its changed messages, and ends up as a first reading of it would."""

import random

import pytest

from kith.ingest.pipeline.reader import Reader
from tests.homes import write_files
from tests.ingest import samples
from tests.ingest.scans import picture, saved

KEY = b"-----BEGIN RSA PRIVATE KEY-----\n" + b"MIIEowIBAAKCAQEAu1SU1LfVLPHCozMxH2Mo4lgOEePzNm0tRgeLezV6ffAt0gun\n" * 3


@pytest.fixture
def parsed(monkeypatch):
    """The titles of the documents that a parser has been made to give."""
    titles, read = [], Reader.read

    def noting(*arguments, **options):
        for found in read(*arguments, **options):
            titles.append(getattr(found, "title", ""))
            yield found

    monkeypatch.setattr(Reader, "read", noting)
    return titles


def letter(number, attachment=None, body="Some words."):
    return samples.mail(number, f"Letter {number}", body, attachment)


def contents(node, store):
    listed = node.list_documents(store=store, recursive=True).entries
    (info,) = (each for each in node.list_stores().stores if each.name == store)
    texts = {each.path: node.get(each.path, store=store).text for each in listed}
    return texts, node.skipped(store).skipped, info.unrecognised


def test_only_new_and_changed_messages_are_parsed(node, folder, parsed):
    letters = [letter(number) for number in range(4)]
    node.add(write_files(folder, {"Inbox": samples.mailbox(*letters)}))
    parsed.clear()
    marked_as_read = b"X-Mozilla-Status: 0001\n" + letters[1]
    write_files(folder, {"Inbox": samples.mailbox(letters[0], marked_as_read, letters[3], letter(4))})
    report = node.index()
    assert parsed == ["Letter 1", "Letter 4"]
    assert (report.added, report.updated, report.removed, report.unchanged) == (1, 0, 1, 3)


def test_a_new_scan_is_recognised_without_parsing_the_other_messages(node, folder, parsed, monkeypatch):
    passed_over, draw = [], Reader.draw

    def noting(reader, name, location, data, known, wanted):
        passed_over.append(len(known))
        return draw(reader, name, location, data, known, wanted)

    monkeypatch.setattr(Reader, "draw", noting)
    node.add(write_files(folder, {"Inbox": samples.mailbox(letter(0), letter(1))}))
    parsed.clear()
    scan = letter(2, ("scan.png", saved(picture("The lease of the orchard"))))
    write_files(folder, {"Inbox": samples.mailbox(letter(0), letter(1), scan)})
    node.index()
    assert node.search("orchard").citations[0].path.endswith("/scan.png")
    assert set(passed_over) == {2}
    assert set(filter(None, parsed)) == {"Letter 2"}


def test_a_rebuild_parses_every_message(node, folder, parsed):
    node.add(write_files(folder, {"Inbox": samples.mailbox(letter(0), letter(1))}))
    parsed.clear()
    node.index(rebuild=True)
    assert parsed == ["Letter 0", "Letter 1"]


def test_a_rule_that_covers_no_message_reads_no_mailbox_again(node, folder, parsed):
    node.add(write_files(folder, {"Inbox": samples.mailbox(letter(0, ("a.txt", b"Enclosed.")))}))
    parsed.clear()
    node.add(folder, exclude=["*.log"])
    assert parsed == []
    assert node.add(folder, exclude=["a.txt"]).removed == 1
    assert node.drop_rules("docs", ["a.txt"]).added == 1


def test_after_any_change_a_mailbox_is_as_if_read_afresh(node, folder, monkeypatch):
    monkeypatch.setattr("kith.api.indexing.recognise_places", lambda *arguments: False)  # so that scans go on waiting
    letters = [
        letter(0),
        letter(0, body="The same id, and other words."),
        letter(1, ("notes.txt", b"Enclosed.")),
        letter(1, ("more.txt", b"The same id, and another attachment.")),
        letter(2, ("film.mp4", b"\0")),
        letter(3, ("server.txt", KEY)),
        letter(4, ("scan.png", saved(picture("A scan")))),
        letter(5, body=KEY.decode()),
        b"X-Mozilla-Status: 0009\n" + letter(6),
        letter(6),
    ]
    draw = random.Random(0)
    for _ in range(6):
        chosen = [each for each in letters if draw.random() < 0.75]
        node.add(write_files(folder, {"Inbox": samples.mailbox(*chosen)}))
        node.add(folder, store="afresh")
        assert contents(node, "default") == contents(node, "afresh")
        node.remove_store("afresh")
