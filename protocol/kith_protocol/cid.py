"""SHA-256 digests, and the CIDv1 names under which people see them."""

import functools
import hashlib

_BASE32 = "abcdefghijklmnopqrstuvwxyz234567"
_PAIRS = [first + second for first in _BASE32 for second in _BASE32]
_RAW, _DAG_CBOR = b"\x01\x55\x12\x20", b"\x01\x71\x12\x20"


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def text_cid(text_digest: bytes) -> str:
    return _multibase(_RAW + text_digest)


def record_cid(record: bytes) -> str:
    return _multibase(_DAG_CBOR + digest(record))


@functools.lru_cache(maxsize=4096)
def _multibase(cid: bytes) -> str:
    """Base32, ten bits at a time: every hit has three CIDs, and the standard library's encoder is slow."""
    bits = int.from_bytes(cid) << 2
    return "b" + "".join([_PAIRS[bits >> shift & 1023] for shift in range(280, -1, -10)])
