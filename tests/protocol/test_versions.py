"""What was stored is read for ever, and what comes later is either carried along or named as newer."""

import json

import cbor2
import pytest
from msgspec import structs

from kith_protocol import messages
from kith_protocol.codec import decode, encode
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.grants import Invite, verified_path
from kith_protocol.keys import verified
from kith_protocol.manifest import DocumentRecord, verified_head
from kith_protocol.proofs import verified_proof
from kith_protocol.tickets import Contact, read_ticket
from tests.protocol import examples
from tests.protocol.examples import FIRST, FIRST_GRANT, HEAD, RECORD, A, B, link

PROTOCOL_1 = json.loads(examples.FILE.with_name("protocol-1.json").read_text("utf-8"))
STORED = [HEAD, FIRST, FIRST_GRANT, Contact(A.key, "a", 1, ()), RECORD]


def altered(value, **fields):
    return cbor2.dumps(cbor2.loads(encode(value)) | fields, canonical=True)


def test_a_head_a_proof_and_a_ticket_of_protocol_1_still_read():
    assert verified_head(bytes.fromhex(PROTOCOL_1["head"])) == HEAD
    assert verified_proof(bytes.fromhex(PROTOCOL_1["proof"])).document == RECORD
    assert read_ticket(PROTOCOL_1["ticket"]).offers[0].verified() == FIRST


def test_a_message_of_protocol_1_says_that_its_sender_must_upgrade():
    with pytest.raises(VersionError, match="that peer must upgrade"):
        messages.read_request(bytes.fromhex(PROTOCOL_1["ask"]))


@pytest.mark.parametrize("value", STORED, ids=lambda value: type(value).__name__)
def test_a_later_version_or_an_unknown_field_asks_for_an_upgrade(value):
    with pytest.raises(VersionError, match=r"version 2.*must upgrade"):
        decode(cbor2.dumps({"version": 2}), type(value))
    with pytest.raises(VersionError, match=r"field.*must upgrade"):
        decode(altered(value, devices=[]), type(value))


def test_one_kind_moves_to_a_new_version_without_the_others(monkeypatch):
    monkeypatch.setattr(Invite, "newest_version", 2)
    assert verified(A.sign(structs.replace(FIRST, version=2)), Invite).version == 2
    assert verified(A.sign(FIRST), Invite).version == 1
    with pytest.raises(VersionError):
        verified_head(A.sign(structs.replace(HEAD, version=2)))


def test_an_unknown_optional_field_is_carried_and_is_under_the_signature():
    later = FIRST.with_optional_field("devices", ["laptop"])
    signed, _ = link(later, A, B)
    (hop,) = verified_path([signed])
    assert hop.invite.id == later.id != FIRST.id
    assert hop.invite.optional_field("devices", list[str]) == ["laptop"]
    with pytest.raises(InvalidError, match="signature"):
        verified(signed.invite.replace(b"laptop", b"tablet"), Invite)


def test_a_record_without_its_optional_fields_has_its_old_bytes():
    assert encode(RECORD.with_optional_field("x", 1).with_optional_field("x", None)) == encode(RECORD)


@pytest.mark.parametrize("default", [{"version": 1}, {"optional": []}])
def test_a_default_that_is_spelt_out_is_a_second_encoding(default):
    with pytest.raises(InvalidError, match="canonical"):
        decode(altered(RECORD, **default), DocumentRecord)


def test_hello_names_capabilities_and_takes_unknown_ones():
    assert "search" in cbor2.loads(encode(messages.Hello(b"")))["capabilities"]
    later = messages.write_message(messages.Hello(b"", ("search", "rotation")))
    assert messages.read_request(later).capabilities == ("search", "rotation")


def test_an_unknown_kind_of_request_is_told_from_a_malformed_one():
    with pytest.raises(VersionError):
        messages.read_request(b"\2" + cbor2.dumps({"is": "rotate"}))
    with pytest.raises(InvalidError) as malformed:
        messages.read_request(b"\2" + cbor2.dumps({"is": "ask"}))
    assert not isinstance(malformed.value, VersionError)
