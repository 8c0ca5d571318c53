import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from kith_protocol.cid import digest
from kith_protocol.codec import from_base64, to_base64
from kith_protocol.errors import InvalidError
from kith_protocol.grants import Rights, verified_path
from kith_protocol.keys import node_id
from kith_protocol.manifest import check_succession
from kith_protocol.proofs import verified_proof, verified_store
from kith_protocol.tickets import Origin, read_ticket, write_ticket
from tests.protocol import examples
from tests.protocol.examples import FIRST, FIRST_LINK, HEAD, NOW, PATH, PROOF, SECOND, TICKET, A, B, C, link

VECTORS = json.loads(examples.FILE.read_text(encoding="utf-8"))


def test_the_published_vectors_are_what_this_code_makes_and_accepts():
    assert examples.vectors() == VECTORS
    proven = verified_proof(bytes.fromhex(VECTORS["proof"]))
    assert proven.chunk.text == examples.TEXT[proven.chunk.start : proven.chunk.end]
    assert [hop.grant.holder for hop in proven.hops] == [B.key, C.key]


@pytest.mark.parametrize("name", VECTORS["invalid_proofs"])
def test_the_published_invalid_proofs_are_refused(name):
    with pytest.raises(InvalidError):
        verified_proof(bytes.fromhex(VECTORS["invalid_proofs"][name]))


@pytest.mark.parametrize("name", VECTORS["invalid_tickets"])
def test_the_published_invalid_tickets_are_refused(name):
    with pytest.raises(InvalidError):
        read_ticket(VECTORS["invalid_tickets"][name])


def test_no_byte_of_a_proof_can_change_unnoticed():
    for at in range(len(PROOF)):
        with pytest.raises(InvalidError):
            verified_proof(PROOF[:at] + bytes([PROOF[at] ^ 1]) + PROOF[at + 1 :])


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"rights": Rights(1, False, NOW + 5)}, "deeper"),
        ({"rights": Rights(0, True, NOW + 5)}, "mirroring"),
        ({"rights": Rights(0, False, None)}, "outlasts"),
        ({"rights": Rights(0, False, NOW + 10**10)}, "outlasts"),
        ({"store": bytes(32)}, "another store"),
        ({"parent": bytes(32)}, "holder"),
        ({"holder": A.key}, "bound"),
        ({"lapses": NOW}, "lapsed"),
    ],
)
def test_rights_only_narrow_along_a_share_path(change, complaint):
    with pytest.raises(InvalidError, match=complaint):
        verified_path([FIRST_LINK, link(structs.replace(SECOND, **change), B, C)[0]])


def test_a_share_path_begins_at_the_origin_and_is_for_the_signed_store():
    with pytest.raises(InvalidError, match="origin"):
        verified_path([link(structs.replace(FIRST, issuer=B.key), B, C)[0]])
    with pytest.raises(InvalidError, match="another store"):
        verified_store(A.sign(structs.replace(HEAD, nonce=b"x" * 16)), PATH)


def test_rollbacks_and_forks_are_refused():
    check_succession(HEAD.seq, HEAD.root, HEAD)
    with pytest.raises(InvalidError, match="rollback"):
        check_succession(HEAD.seq + 1, HEAD.root, HEAD)
    with pytest.raises(InvalidError, match="fork"):
        check_succession(HEAD.seq, bytes(32), HEAD)


def test_a_ticket_survives_being_pasted_but_not_being_cut():
    wrapped = "\r\n  ".join(TICKET[at : at + 72] for at in range(0, len(TICKET), 72))
    assert read_ticket(f"“{wrapped}”.\n") == read_ticket(TICKET)
    for size in range(len(TICKET)):
        with pytest.raises(InvalidError):
            read_ticket(TICKET[:size])


@given(st.integers(1, 150), st.binary(max_size=6), st.integers(0, 3))
def test_a_mangled_ticket_with_a_good_checksum_is_refused_or_offers_the_same_invite(at, junk, dropped):
    data = from_base64(TICKET[5:], url=True)[:-2]
    data = data[:at] + junk + data[at + dropped :]
    with contextlib.suppress(InvalidError):
        assert read_ticket("kith:" + to_base64(data + digest(data)[:2], url=True)).offers == read_ticket(TICKET).offers


def test_every_kind_of_address_survives_a_ticket():
    relay = f"/p2p/{node_id(B.key)}/p2p-circuit"
    addresses = ("/ip4/47.0.2.1/tcp/1", f"/ip6/2001:db8::1/tcp/65535{relay}", f"/dns/example.org/tcp/7701{relay}")
    ticket = structs.replace(read_ticket(TICKET), origins=(Origin(A.key, "a", addresses),))
    assert read_ticket(write_ticket(ticket)) == ticket
