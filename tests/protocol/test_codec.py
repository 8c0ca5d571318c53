import base64

import cbor2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from libp2p.crypto.ed25519 import create_new_key_pair
from libp2p.peer.id import ID
from nacl.signing import VerifyKey

from kith_protocol import messages
from kith_protocol.cid import digest, text_cid
from kith_protocol.codec import decode, encode
from kith_protocol.errors import InvalidError, VersionError
from kith_protocol.grants import Grant
from kith_protocol.keys import Identity, key_of, node_id, verified
from kith_protocol.manifest import Head
from tests.protocol.examples import ASK, HEAD, A


@pytest.mark.parametrize(
    "data",
    [
        "a2616101616102",  # a key twice
        "a2616201616102",  # keys out of order
        "a161611801",  # a long integer
        "a161610100",  # a trailing byte
        "bf616101ff",  # no stated length
        "a16161f5",  # true for an integer
        "a16161f93c00",  # a float
        "a16161c24101",  # a tagged big number
        "a16161d823622b2b",  # a regular expression
        "d81ca16161d81d00",  # a cycle
        "81" * 5000 + "00",
        "5bffffffffffffffff",
        "",
    ],
    ids=lambda data: data[:24],
)
def test_only_the_one_canonical_encoding_is_accepted(data):
    assert decode(bytes.fromhex("a1616101"), dict[str, int]) == {"a": 1}
    with pytest.raises(InvalidError):
        decode(bytes.fromhex(data), dict[str, int])


@given(st.binary(min_size=32, max_size=32))
def test_a_node_id_is_the_one_that_libp2p_gives_the_key(seed):
    key = Identity(seed).key
    assert node_id(key) == ID.from_pubkey(create_new_key_pair(seed).public_key).to_base58()
    assert key_of(node_id(key)) == key


@given(st.binary())
def test_a_cid_is_base32_of_its_prefix_and_digest(data):
    assert text_cid(digest(data)) == "b" + base64.b32encode(b"\x01\x55\x12\x20" + digest(data)).decode().lower().strip(
        "="
    )


def test_a_signature_is_cose_sign1_with_its_context_as_external_data():
    protected, _, payload, signature = cbor2.loads(A.sign(HEAD))
    assert cbor2.loads(protected) == {1: -8}
    assert VerifyKey(A.key).verify(cbor2.dumps(["Signature1", protected, b"kith/1 head", payload]), signature)


def test_a_signature_made_for_one_purpose_serves_no_other():
    class Disguised(Head, frozen=True):
        context = Grant.context

    with pytest.raises(InvalidError, match="signature"):
        verified(A.sign(decode(encode(HEAD), Disguised)), Head)


def test_another_version_is_named_as_such():
    with pytest.raises(VersionError, match="this node must upgrade"):
        messages.read_request(b"\3" + ASK[1:])
