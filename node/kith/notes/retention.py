"""Which versions of a note are kept. The latest always is."""

from kith.errors import BadInputError
from kith.store.content.versions import Version
from kith.support.times import now_ms, parse_age

KEEP_ALL = "all"


def policy(keep_all: bool = False, keep_last: int | None = None, keep_within: str | None = None) -> str | None:
    """As it is stored; None if nothing was asked for."""
    if keep_all + (keep_last is not None) + (keep_within is not None) > 1:
        raise BadInputError("Give only one of keep-all, keep-last and keep-within.")
    if keep_last is not None and keep_last < 1:
        raise BadInputError("The latest version is always kept, so keep-last must be 1 or more.")
    if keep_within is not None:
        parse_age(keep_within)
        return f"within:{keep_within.strip()}"
    return KEEP_ALL if keep_all else None if keep_last is None else f"last:{keep_last}"


def checked(stored: str) -> str:
    kind, _, amount = stored.partition(":")
    if kind == "within" or (kind == "last" and amount.isdecimal()):
        return policy(keep_within=amount) if kind == "within" else policy(keep_last=int(amount))  # type: ignore[return-value]
    if stored not in ("", KEEP_ALL):
        raise BadInputError(f"{stored!r} is not a retention. Write all, last:N or within:AGE.")
    return stored


def expired(retention: str, history: list[Version]) -> list[int]:
    kind, _, amount = retention.partition(":")
    if kind == "last":
        return [version.number for version in history[: -int(amount)]]
    if kind == "within":
        return [version.number for version in history[:-1] if version.written < now_ms() - parse_age(amount)]
    return []
