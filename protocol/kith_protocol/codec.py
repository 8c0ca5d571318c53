"""Strict CBOR under the rules of DAG-CBOR: each value has exactly one encoding, and no other is accepted."""

import base64
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, NoReturn, Self, TypeVar

import cbor2
import msgspec
from msgspec import Meta, Struct, structs

from kith_protocol.errors import InvalidError, VersionError

T = TypeVar("T")

MOST_NESTING = 12

Count = Annotated[int, Meta(ge=0, lt=2**53)]
Moment = Annotated[int, Meta(gt=-(2**53), lt=2**53)]  # ms since 1970
Digest = Annotated[bytes, Meta(min_length=32, max_length=32)]
Key = Digest  # an Ed25519 public key
Name = Annotated[str, Meta(max_length=64)]
OptionalFields = Annotated[tuple[tuple[Name, bytes], ...], Meta(max_length=32)]


class Extensible(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A map that can gain fields while all that was signed before keeps its bytes. SPEC.md, "Versions", has the rules.

    A field that readers must understand is added with a default, which is never encoded. A field that they may
    ignore goes in `optional`, where a reader that does not know it still carries it.
    """

    optional: OptionalFields = ()

    def optional_field(self, name: str, kind: type[T]) -> T | None:
        return next((decode(data, kind) for known, data in self.optional if known == name), None)

    def with_optional_field(self, name: str, value: object) -> Self:
        """A copy with that field set; or without it, if the value is None."""
        fields = {known: data for known, data in self.optional if known != name}
        if value is not None:
            fields[name] = encode(value)
        return structs.replace(self, optional=tuple(sorted(fields.items())))


class Versioned(Extensible, frozen=True, kw_only=True):
    """A map that users store. Its version rises only when a field changes its meaning, and old ones read for ever."""

    newest_version: ClassVar[int] = 1

    version: Annotated[int, Meta(ge=1)] = 1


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
    """Raises VersionError for what only a newer kith can read, and InvalidError for any other fault."""
    plain = parse(data)
    if isinstance(kind, type) and issubclass(kind, Versioned):
        _check_version(plain, kind)
    try:
        value = msgspec.convert(plain, kind, builtin_types=(bytes,))
    except msgspec.ValidationError as error:
        if str(error).startswith("Object contains unknown field"):
            raise VersionError("it has a field that this kith does not know: this node must upgrade kith") from error
        raise InvalidError(f"it is malformed ({str(error)[:200]})") from error
    # This one comparison refuses trailing bytes, long integers, keys out of order and defaults that are spelt out.
    if encode(value) != data:
        raise InvalidError("it is not in canonical form")
    return value


def parse(data: bytes) -> object:
    """Plain maps, arrays and values, of no particular shape."""
    try:
        return cbor2.loads(
            data,
            semantic_decoders=_EVERY_TAG,
            max_depth=MOST_NESTING,
            allow_indefinite=False,
            allow_duplicate_keys=False,
            strict_hashable_types=True,
            value_sharing=False,
        )
    except (cbor2.CBORError, ValueError) as error:
        raise InvalidError(f"it is malformed ({str(error)[:200]})") from error


def leading_value(data: bytes) -> bytes:
    """The bytes of the first value, without whatever follows it."""
    try:
        return data[: len(cbor2.dumps(parse(data), canonical=True))]
    except cbor2.CBORError as error:
        raise InvalidError("it is malformed") from error


def _check_version(plain: object, kind: type[Versioned]) -> None:
    """Comes before the shape is checked, since a later version may have any shape."""
    version = plain.get("version") if isinstance(plain, dict) else None
    if isinstance(version, int) and version > kind.newest_version:
        raise VersionError(
            f"its {kind.__name__.lower()} is of version {version}, and this kith reads up to {kind.newest_version}: "
            "this node must upgrade kith"
        )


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
