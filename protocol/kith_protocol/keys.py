"""Node keys, their libp2p names, and COSE_Sign1 signatures with a context for each kind of payload."""

import functools
from typing import Annotated, ClassVar, TypeVar

from msgspec import Meta, Struct
from nacl import bindings
from nacl.exceptions import CryptoError

from kith_protocol.cid import digest
from kith_protocol.codec import Versioned, decode, encode
from kith_protocol.errors import InvalidError

_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_ID_PREFIX = bytes.fromhex("002408011220")  # an identity multihash of libp2p's Ed25519 key message
_PROTECTED = bytes.fromhex("a10127")  # {alg: EdDSA}


class Statement(Versioned, frozen=True):
    """A payload that names its own signer. Each kind has its own versions, and one context for all of them."""

    context: ClassVar[bytes]

    @property
    def signer(self) -> bytes:
        raise NotImplementedError

    @property
    def id(self) -> bytes:
        return digest(encode(self))


S = TypeVar("S", bound=Statement)


class _Sign1(Struct, frozen=True, array_like=True):
    protected: bytes
    unprotected: Annotated[dict[str, int], Meta(max_length=0)]
    payload: bytes
    signature: Annotated[bytes, Meta(min_length=64, max_length=64)]


class Identity:
    """A node's key pair."""

    def __init__(self, seed: bytes) -> None:
        self.seed = seed
        self.key, self._secret = bindings.crypto_sign_seed_keypair(seed)

    def sign(self, statement: Statement) -> bytes:
        message = _to_be_signed(statement.context, encode(statement))
        return with_signature(statement, bindings.crypto_sign(message, self._secret)[:64])


def verified(signed: bytes, kind: type[S]) -> S:
    """The statement inside, if the key that it names signed it as this kind of statement."""
    return _verified(signed, kind)  # type: ignore[return-value]


def signature_of(signed: bytes) -> bytes:
    return decode(signed, _Sign1).signature


def with_signature(statement: Statement, signature: bytes) -> bytes:
    """Put a signed statement together again. Nothing is checked."""
    return encode(_Sign1(_PROTECTED, {}, encode(statement), signature))


@functools.lru_cache(maxsize=512)
def _verified(signed: bytes, kind: type[Statement]) -> Statement:
    envelope = decode(signed, _Sign1)
    statement = decode(envelope.payload, kind)
    if envelope.protected != _PROTECTED:
        raise InvalidError("it is not signed with Ed25519")
    try:
        bindings.crypto_sign_open(envelope.signature + _to_be_signed(kind.context, envelope.payload), statement.signer)
    except CryptoError:
        raise InvalidError(f"the signature on its {kind.__name__.lower()} is wrong") from None
    return statement


def _to_be_signed(context: bytes, payload: bytes) -> bytes:
    return encode(["Signature1", _PROTECTED, context, payload])


@functools.lru_cache(maxsize=512)
def node_id(key: bytes) -> str:
    """The libp2p peer id, in base58."""
    number, digits = int.from_bytes(_ID_PREFIX + key), []
    while number:
        number, digit = divmod(number, 58)
        digits.append(_BASE58[digit])
    return "1" + "".join(reversed(digits))


def key_of(node: str) -> bytes:
    """The key in a libp2p peer id. Any other text fails the check at the end."""
    number = 0
    for character in node[:52]:
        number = number * 58 + max(_BASE58.find(character), 0)
    key = (number % 2**256).to_bytes(32)
    if node_id(key) != node:
        raise InvalidError("it is not the id of a kith node")
    return key
