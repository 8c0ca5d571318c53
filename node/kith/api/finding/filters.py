"""Makes the exact filters that every store is given from those that the user typed."""

import os
from collections.abc import Mapping, Sequence

from msgspec import Struct, structs

from kith.api.addresses import Address, disk_place, is_disk_path, parse_address
from kith.api.disk_places import paths_at, paths_matching
from kith.api.finding.inline import Typed
from kith.api.parts import Parts, listed
from kith.errors import BadInputError, KithError, NotFoundError
from kith.store.content import places
from kith.store.content.facets import DiskFilters, check_cost
from kith.store.content.paths import rooted
from kith.store.store import Snapshot
from kith.support.spoken_dates import parse_bound
from kith_protocol.messages import Clause, Condition, Filters

MOST_FILTER_CHARACTERS = 10_000


class Narrowing(Struct, frozen=True):
    """All that narrows a search."""

    filters: Filters
    stores: list[str]  # none for all of them
    origins: list[str]  # the peers whose stores are wanted; none for everyone's


def narrowing(
    parts: Parts,
    typed: Typed,
    *,
    stores: list[str],
    origins: list[str],
    tags: Sequence[str],
    meta: Mapping[str, str | list[str]],
    path: str | None,
    types: str | Sequence[str] | None,
    after: str | None,
    before: str | None,
    base: str | None,
) -> Narrowing:
    """Filters in the query and filters given as options all hold together."""
    peers = [name for name in typed.senders if _is_peer(parts, name)]
    if origins and not set(peers) <= set(origins):
        raise BadInputError(f"The query has from:{peers[0]}, but other peers were asked for. Give one or the other.")
    clauses = list(typed.clauses)
    if authors := [name for name in typed.senders if name not in peers]:  # as in a mail program
        clauses.append(Clause(tuple(Condition("author", name) for name in authors)))
    afters = [parse_bound(each) for each in filter(None, [after, *typed.after])]
    befores = [parse_bound(each) for each in filter(None, [before, *typed.before])]
    filters = Filters(
        tags=tuple(listed(tags)),
        meta=tuple((key, value) for key, values in meta.items() for value in listed(values)),
        types=tuple(listed(types)),
        path=path or "",
        after=max((each.moment for each in afters), default=None),
        before=min((each.moment for each in befores), default=None),
        after_clock=max((each.clock for each in afters), default=None),
        before_clock=min((each.clock for each in befores), default=None),
        clauses=tuple(clauses),
    )
    _check_size(filters)
    filters, stores = _with_paths_resolved(parts, filters, stores, base)
    return Narrowing(filters, stores, peers or origins)


def _is_peer(parts: Parts, name: str) -> bool:
    if name == "you":
        return True
    try:
        parts.book.people.require(name)
    except NotFoundError:
        return False
    return True


def _check_size(filters: Filters) -> None:
    check_cost(filters)
    if len(repr(filters)) > MOST_FILTER_CHARACTERS:
        raise BadInputError(f"A search's filters may have {MOST_FILTER_CHARACTERS:,} characters in all. Use fewer.")


def _with_paths_resolved(
    parts: Parts, filters: Filters, stores: list[str], base: str | None
) -> tuple[Filters, list[str]]:
    """A path may be any address. One that names a store narrows the search to that store."""
    named: list[str] = []
    on_disk: dict[str, dict[str, list[str]]] = {}

    def resolved(text: str, negated: bool = False) -> str:
        address = parse_address(parts, text, stores)
        if address.store:
            if negated or (named and address.store not in named):
                raise BadInputError(f"{text} names its store, which only one path can, and none after a minus.")
            named[:] = [address.store]
        elif (found := _on_disk(parts, address, stores, base)) is not None:
            on_disk[text] = found
            return text
        return address.reference.encode(errors="replace").decode()

    def resolved_in(clause: Clause) -> Clause:
        conditions = (
            Condition("path", resolved(each.value, clause.negated)) if each.kind == "path" else each
            for each in clause.any_of
        )
        return Clause(tuple(conditions), clause.negated)

    path = resolved(filters.path) if filters.path else ""
    filters = structs.replace(
        filters, path="" if path == "/" else path, clauses=tuple(map(resolved_in, filters.clauses))
    )
    return DiskFilters(**structs.asdict(filters), places=on_disk) if on_disk else filters, named or stores


def _on_disk(parts: Parts, address: Address, stores: list[str], base: str | None) -> dict[str, list[str]] | None:
    """If the address is a place on disk: what it is in each own store, by the store's nonce."""
    text = address.reference
    if "\0" in text or not text.strip("/"):
        return None
    place, is_certain = disk_place(text, base), is_disk_path(address)
    if not is_certain and not os.path.lexists(place):
        return None
    in_store: dict[str, list[str]] = {}
    from_disk: dict[str, list[str]] = {}
    for name in parts.catalogue.names():
        if stores and name not in stores:
            continue
        try:
            with parts.own_store(name).read() as snapshot:
                from_disk[snapshot.state.nonce.hex()] = _paths_for(snapshot, place)
                if (text.startswith("/") or not is_certain) and places.spelling(snapshot.db, rooted(text)):
                    in_store[snapshot.state.nonce.hex()] = [rooted(text)]
        except KithError:  # the search itself reports a store that cannot be read
            continue
    if is_certain:
        return from_disk | in_store
    return from_disk if any(from_disk.values()) and not in_store else None


def _paths_for(snapshot: Snapshot, place: str) -> list[str]:
    """A folder's path ends in a slash, so that it is not taken for the start of a longer name."""
    if places.is_glob(place) and not os.path.lexists(place):
        return paths_matching(snapshot, place)
    return [f"{path}/" for path in paths_at(snapshot, place)]
