"""Strict CBOR under the rules of DAG-CBOR: each value has exactly one encoding, and no other is accepted."""

import base64
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, NoReturn, TypeVar

import cbor2
import msgspec
from msgspec import Meta

from kith_protocol.errors import InvalidError

T = TypeVar("T")

VERSION = 1
MOST_DEPTH = 12

Count = Annotated[int, Meta(ge=0, lt=2**53)]
Moment = Annotated[int, Meta(gt=-(2**53), lt=2**53)]  # ms since 1970
Digest = Annotated[bytes, Meta(min_length=32, max_length=32)]
Key = Digest  # an Ed25519 public key
Name = Annotated[str, Meta(max_length=64)]


def _refuse_tag(*_: object) -> NoReturn:
    raise InvalidError("it holds a CBOR tag")


class _EveryTag(Mapping[int, Callable[..., Any]]):
    """Left alone, cbor2 would build regular expressions, MIME messages and more from tags."""

    def __getitem__(self, tag: int) -> Callable[..., Any]:
        return _refuse_tag

    def __iter__(self) -> Iterator[int]:
        return iter(())

    def __len__(self) -> int:
        return 1


_EVERY_TAG = _EveryTag()


def encode(value: object) -> bytes:
    return cbor2.dumps(msgspec.to_builtins(value, builtin_types=(bytes,)), canonical=True)


def decode(data: bytes, kind: type[T]) -> T:
    try:
        plain = cbor2.loads(
            data,
            semantic_decoders=_EVERY_TAG,
            max_depth=MOST_DEPTH,
            allow_indefinite=False,
            allow_duplicate_keys=False,
            strict_hashable_types=True,
            value_sharing=False,
        )
        value = msgspec.convert(plain, kind, builtin_types=(bytes,))
    except (cbor2.CBORError, ValueError) as error:
        raise InvalidError(f"it is malformed ({str(error)[:200]})") from error
    # This one comparison refuses unknown fields, trailing bytes, long integers and keys out of order.
    if encode(value) != data:
        raise InvalidError("it is not in canonical form")
    return value


def to_base64(data: bytes, *, url: bool = False) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=") if url else base64.b64encode(data).decode()


def from_base64(text: str, *, url: bool = False) -> bytes:
    try:
        data = base64.urlsafe_b64decode(text + "===") if url else base64.b64decode(text)
    except ValueError:
        data = b""
    if to_base64(data, url=url) != text:
        raise InvalidError("it is cut short or is not base64")
    return data
