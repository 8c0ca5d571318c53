"""Messages in each of the files that hold them, calendars and address books."""

import base64

import compressed_rtf
import pytest

from tests.formats import compound
from tests.formats.compound import outlook_object
from tests.formats.reading import passages, read, reasons, text_of
from tests.ingest import samples

EVENT = "BEGIN:VEVENT\r\nUID:{0}\r\nSUMMARY:{0}\r\nDTSTART;TZID=Europe/Paris:20260303T091500\r\n{1}END:VEVENT\r\n"


def calendar(*events):
    return f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{''.join(events)}END:VCALENDAR\r\n"


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        ("charset=ISO-2022-JP", b"\x1b$B-!2q5D\x1b(B", "①会議"),
        ("charset=ISO-2022-JP", b"\x1b$B|b66\x1b(I12\x1b(B ok", "髙橋ｱｲ ok"),
        ("charset=windows-874", "สวัสดี".encode("cp874"), "สวัสดี"),
        ("charset=gb2312", "朱镕基".encode("gbk"), "朱镕基"),
        ("charset=utf-8", "Grüße aus Köln".encode("cp1252"), "Grüße aus Köln"),
        ("format=flowed", b"one \r\ntwo\r\n> three \r\n> four\r\n-- \r\nme", "one two\n> three four\n-- \nme"),
        ("format=flowed; delsp=yes", b"wheel \r\nbarrow", "wheelbarrow"),
    ],
)
def test_a_body_is_decoded_as_mail_programs_do(kind, body, text):
    head = f"Content-Type: text/plain; {kind}\nContent-Transfer-Encoding: base64 \n\n"
    assert read("a.eml", head.encode() + base64.b64encode(body))[0].text.decode().strip() == text


def test_gmail_labels_are_tags_of_a_message_and_its_attachments(node, folder):
    labels = b'X-Gmail-Labels: =?UTF-8?Q?Inbox,Orchard,"Gr=C3=BCn,_alt"?=\n'
    box = samples.mailbox(labels + samples.mail(1, "Trees", "saplings", ("a.txt", b"saplings bill")), samples.mail(2, "Other", "saplings"))  # fmt: skip
    hits = passages(node, folder, "all.mbox", box)("saplings", tags=["Orchard"])
    assert [hit.tags for hit in hits] == [("Inbox", "Orchard", "Grün, alt")] * 2


def test_a_saved_page_is_its_article_alone():
    page = "<title>Wax</title><nav>Home</nav><article><p>Warm the tin.</p></article><footer>Rights</footer>"
    saved = f"From: <Saved by Blink>\nSubject: Wax\nContent-Type: multipart/related; boundary=b\n\n--b\nContent-Type: text/html\nContent-Location: https://example.org/wax\n\n{page}\n--b\nContent-Type: text/css\n\nbody {{}}\n--b--\n"
    (found,) = read("a.mhtml", saved)
    assert (found.type, found.title, found.text) == ("html", "Wax", b"Warm the tin.\n")
    assert found.metadata["source"] == "https://example.org/wax"


def test_an_outlook_message_has_its_people_attachments_and_inner_messages():
    inner = outlook_object({0x37: "Earlier", 0x1000: "the first quote"}, table_at=24)
    data = compound.msg(
        {0x37: "RE: Dach", 0x1000: "Grüße vom Dachdecker", 0xC1A: "Zoë", 0x5D01: "zoe@example.org"},
        {0x39: 134_169_000_000_000_000},
        recip=[outlook_object({0x3001: "Ben"}, {0xC15: 1}), outlook_object({0x3001: "Blind"}, {0xC15: 3})],
        attach=[
            outlook_object({0x3707: "Maße.docx", "37010102": samples.zipped({"x": ""})[:30]}),
            outlook_object({0x3707: "bill.txt", "37010102": b"lead flashing"}),
            outlook_object({0x3001: "Earlier", "3701000D": inner}),
        ],
    )
    letter, damaged, bill, earlier = read("a.msg", data)
    assert letter.text.decode() == "From: Zoë <zoe@example.org>\nTo: Ben\nDate: Mon, 02 Mar 2026 04:40:00 +0000\nSubject: RE: Dach\n\nGrüße vom Dachdecker\n"  # fmt: skip
    assert (damaged.member, damaged.reason) == ("Maße.docx", "corrupt")
    assert (bill.member, bill.text) == ("bill.txt", b"lead flashing")
    assert (earlier.member, earlier.title) == ("Earlier.eml", "Earlier")


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        ({"1000001E": "這是一封測試郵件，請勿回覆。".encode("big5")}, {0x3FFD: 950}),
        ({"1000001E": "這是一封測試郵件，請勿回覆。".encode("big5")}, {}),
        ({"10130102": "<p>這是一封測試郵件，請勿回覆。".encode()}, {0x3FDE: 65001}),
        ({"10090102": compressed_rtf.compress(b"{\\rtf1\\ansicpg950 " + "".join(f"\\'{byte:x}" for byte in "這是一封測試郵件，請勿回覆。".encode("big5")).encode() + b"}")}, {}),
    ],
    ids=["code page", "no code page", "html", "rtf"],
)  # fmt: skip
def test_each_kind_of_outlook_body_is_read(texts, numbers):
    assert text_of("a.msg", compound.msg(texts, numbers)) == "這是一封測試郵件，請勿回覆。"


def test_an_encrypted_outlook_message_says_so():
    assert "locked" in reasons("a.msg", compound.msg({0x1A: "IPM.Note.SMIME", 0x37: "Sealed"}))


def test_each_event_is_a_document_with_its_date_and_tags():
    details = 'LOCATION:Hall 2\\, upstairs\r\nDESCRIPTION:Bring the X-r\r\n ays\\nand the form\r\nCATEGORIES:Health,Family\r\nATTENDEE;CN="Ann":mailto:ann@example.org\r\nnot a property\r\nBEGIN:VALARM\r\nDESCRIPTION:Reminder\r\nEND:VALARM\r\n'
    dentist, party = read("a.ics", calendar(EVENT.format("Dentist", details), EVENT.format("Party", "")))
    assert dentist.text.decode() == "Dentist\n\nStarts: 2026-03-03 09:15 Europe/Paris\nPlace: Hall 2, upstairs\nGuest: Ann <ann@example.org>\n\nBring the X-rays\nand the form\n"  # fmt: skip
    assert (dentist.metadata["date"], dentist.tags) == ("2026-03-03", ("Health", "Family"))
    assert party.member == read("a.ics", calendar(EVENT.format("Party", ""), EVENT.format("Later", "")))[0].member


def test_an_invitation_is_read_as_an_event():
    mail = f"To: a@example.org\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nCome along\n--b\nContent-Type: text/calendar\n\n{calendar(EVENT.format('Party', ''))}\n--b--"
    assert [(each.member, each.type) for each in read("a.eml", mail)] == [("", "eml"), ("attachment.ics", "ics")]


def test_contacts_are_read_from_old_and_new_cards_without_their_photos():
    old = "BEGIN:VCARD\nVERSION:2.1\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BCller;J=\n=C3=B6rg;;;\nTEL;CELL:+49 170 555\nPHOTO;ENCODING=BASE64;JPEG:/9j/4AAQ\n SkZJRg==\n\nEND:VCARD\n"
    new = "BEGIN:VCARD\nVERSION:4.0\nFN:Inês\nitem1.EMAIL;TYPE=work,pref:ines@example.org\nADR:;;1 Rua Nova;Porto;;4000;\nEND:VCARD\n"
    assert text_of("a.vcf", old + new) == "Jörg Müller Phone (cell): +49 170 555 Inês Email (work): ines@example.org Address: 1 Rua Nova, Porto, 4000"  # fmt: skip
