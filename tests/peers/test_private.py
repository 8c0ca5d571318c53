"""What its author marked as private is found by its owner, and reaches friends only with consent."""

import pytest

from kith.errors import ConsentError
from tests.formats import compound
from tests.homes import listing, write_files
from tests.ingest import samples

CHOIR = "UID:1\nSUMMARY:Choir\nCLASS:PUBLIC"
CLINIC = "UID:2\nSUMMARY:Clinic\nCLASS:PRIVATE"
LETTER = b"Sensitivity: Company-Confidential\n" + samples.mail(1, "Clinic", "At noon.", ("clinic.mp3", b"\0"))
MARKED = {
    "one.ics": samples.calendar(CLINIC),
    "confidential.ics": samples.calendar(CHOIR, "SUMMARY:Clinic\nclass;X-A=b:confidential"),
    "unknown class.ics": samples.calendar(CHOIR, "SUMMARY:Clinic\nCLASS:X-FAMILY"),
    "moved once.ics": samples.calendar("UID:2\nRECURRENCE-ID:20270101\nSUMMARY:Clinic, later", CLINIC, CHOIR),
    "apple.ics": samples.calendar("SUMMARY:Clinic").replace("\n", "\nX-CALENDARSERVER-ACCESS:CONFIDENTIAL\n", 1),
    "card.vcf": "BEGIN:VCARD\nVERSION:3.0\nFN:Clinic\nCLASS:PRIVATE\nEND:VCARD\n",
    "outlook.msg": compound.msg({0x37: "Clinic", 0x1000: "At noon."}, {0x36: 2}),
    "letter.eml": LETTER,
    "in.mbox": samples.mailbox(LETTER, samples.mail(2, "Choir", "On Monday.")),
    "invitation.eml": samples.mail(3, "Invitation", "See this.", ("a.ics", samples.calendar(CLINIC).encode())),
}


def clinics(node, store="default"):
    """The paths of the documents that give the clinic away, by name or by text."""
    texts = {path: node.get(path, store=store).text for path in listing(node, store)}
    return [path for path, text in texts.items() if "clinic" in f"{path} {text}".lower()]


@pytest.fixture
def owner(homes):
    return homes("ada").host()


@pytest.mark.parametrize("is_shared_first", [False, True])
def test_a_friend_reads_what_is_marked_private_only_once_it_is_approved(owner, homes, folder, is_shared_first):
    node, friend = owner.node, homes("bob")
    write_files(folder, MARKED)
    if is_shared_first:
        node.put("/a.md", "Hello")
        owner.introduce("default", friend)
        node.add(folder, yes=True)
    else:
        node.add(folder)
        assert {path.split("/")[2] for path in clinics(node)} == set(MARKED)
        owner.introduce("default", friend)
    assert clinics(friend.node, "ada/default") == []
    assert node.index().added == 0
    assert sum("Choir" in path for path in listing(node)) == 4
    assert node.approve("default", yes=True).waiting == 0
    assert {path.split("/")[2] for path in clinics(friend.node, "ada/default")} == set(MARKED)


def test_an_event_that_is_made_private_leaves_a_shared_store_until_it_is_public_again(node, folder):
    public = {"a.ics": samples.calendar(CHOIR, CLINIC.replace("PRIVATE", "PUBLIC"))}
    node.add(write_files(folder, public))
    node.share(["default"], "bob")
    write_files(folder, {"a.ics": samples.calendar(CHOIR, CLINIC)})
    assert node.index().waiting == 1
    assert clinics(node) == []
    write_files(folder, public)
    assert node.index().waiting == 0
    assert len(clinics(node)) == 1


def test_sharing_holds_back_only_what_the_ticket_opens_and_only_while_it_does(owner, homes, folder):
    node, friend, event = owner.node, homes("bob"), samples.calendar(CLINIC)
    node.add(write_files(folder, {"club/a.ics": event, "club/b.md": "Minutes", "own/a.ics": f"{event}\n"}))
    assert "stays out of default" in node.share(["default:/docs/club"], "bob", dry_run=True).notices[-1]
    assert len(listing(node)) == 3
    owner.introduce("default:/docs/club", friend)
    assert listing(friend.node, "ada/club") == ["/b.md"]
    assert listing(node) == ["/docs/club/b.md", "/docs/own/a.ics"]
    node.unshare("default")
    assert node.index().added == 1


def test_what_one_friend_was_allowed_stays_and_needs_consent_for_the_next(node, folder):
    node.add(write_files(folder, {"a.ics": samples.calendar(CLINIC)}))
    node.share(["default"], "bob")
    node.approve("default", yes=True)
    with pytest.raises(ConsentError, match=r"/docs/a.ics. carol will"):
        node.share(["default"], "carol")
    node.share(["default"], "carol", yes=True)
    assert listing(node) == ["/docs/a.ics"]


def test_a_keeper_is_a_reader_like_any_other(node, homes, folder):
    keeper = homes("attic").host()
    node.add(write_files(folder, {"a.ics": samples.calendar(CLINIC), "wifi.md": "The password is Tr0ub4dor."}))
    ticket = keeper.node.keeper_invite("ada").ticket
    with pytest.raises(ConsentError, match=r"wifi.md. attic will"):
        node.keeper_add(ticket, ["default"])
    node.keeper_add(ticket, ["default"], yes=True)
    assert keeper.node.keeper_list().kept[0].documents == 1


def test_a_store_that_is_shared_while_it_is_being_indexed_is_guarded_from_then_on(node, folder):
    def share_once(stage, done, total):
        if (stage, done) == ("reading", 1):
            node.share(["default"], "bob")

    files = {"a.md": "Hello", "b.ics": samples.calendar(CLINIC), "c.md": "The password is Tr0ub4dor."}
    report = node.add(write_files(folder, files), progress=share_once)
    assert listing(node) == ["/docs/a.md"]
    assert "is shared with bob" in report.notices[0]
