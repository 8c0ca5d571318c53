"""Puts a backup into a home. All is prepared in a scratch folder, so that the user can be asked before any change."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from kith.access import leasing
from kith.access.book import TrustBook, restoring
from kith.access.overview import readers_of
from kith.api.backups import unpack
from kith.api.parts import Parts
from kith.errors import ConflictError, ConsentError, DamagedError, KithError, NotFoundError
from kith.home.daemon_file import find_daemon
from kith.home.key import load_identity
from kith.ingest.sources.mounting import keep_rules
from kith.notes.recovery import Baseline, own_digests
from kith.peers.mirror.taking_back import sign_after_loss
from kith.store.catalogue import remove_database
from kith.store.content import documents, sources
from kith.store.content.sources import Source
from kith.store.sqlite.migrations import copy_database
from kith.store.store import Snapshot, Store
from kith.support.times import now_ms
from kith.support.wording import first_few
from kith_protocol.keys import Identity
from kith_protocol.leases import Gap
from kith_protocol.manifest import store_id

_NOTES_NAMED = 10


class Restored(Struct):
    stores: list[str]
    replaces: list[str]  # stores of the same name, and the node's key if it is another
    exposes: list[str] = []  # a sentence for each store of which friends could read more than they can now
    kept_in: str | None = None  # where what was replaced now lies
    notices: list[str] = []


class _Current(Struct, frozen=True):
    """What the home's own, sound copy of a store holds."""

    seq: int
    served: set[tuple[str, bytes]]  # the path and text digest of each document
    notes: dict[str, tuple[str, bytes]]  # the same for each note, by id
    sources: list[Source]


class _Incoming(Struct, frozen=True):
    """A store of the backup."""

    path: Path
    id: bytes
    nonce: bytes
    baseline: Baseline
    replaced_seq: int  # 0 if the home has no sound copy of it
    revived: int | None  # how many of its documents that copy no longer has
    revived_sources: list[str] = []
    later_notes: list[str] = []  # the paths of that copy's notes that were written or changed since the backup


def db_restore(parts: Parts, file: str | os.PathLike[str], *, dry_run: bool = False, yes: bool = False) -> Restored:
    """Put a backup's stores, key and grants into this home. What they replace is moved aside, not deleted.

    If friends could then read more than they can now, it needs `yes`. `dry_run` only says what would happen.
    """
    file = Path(file)
    if not file.is_file():
        raise NotFoundError(f"There is no backup at {file}. Check the path.")
    with tempfile.TemporaryDirectory(prefix=".restoring-", dir=parts.home) as scratch:
        unpacked = Path(scratch)
        unpack(file, unpacked)
        identity, own_key = load_identity(unpacked), _own_key(parts.home)
        same_node = own_key == identity.key
        if own_key and not same_node and find_daemon(parts.home):
            raise ConflictError("The backup is of another node than the one that is running. Stop the daemon first.")
        paths = sorted(unpacked.glob("stores/*.db"))
        stores = [_examine(parts, path, identity, same_node) for path in paths]
        names = [path.stem for path in paths]
        report = Restored(names, [name for name in names if parts.catalogue.path_of(name).exists()])
        report.notices += [_later_notes(each) for each in stores if each.later_notes]
        if own_key and not same_node:
            report.replaces.append("this node's key")
        keeps_book = _prepare_book(parts, unpacked, same_node, report)
        with closing(TrustBook(unpacked / "node.db")) as after:
            report.exposes = list(_exposures(parts.book if keeps_book else None, after, stores))
        if dry_run:
            return report
        if report.exposes and not yes:
            raise ConsentError(" ".join(report.exposes))
        aside = parts.home / "backups" / f"replaced-{now_ms()}"
        _install(parts, unpacked, identity, stores, keeps_book, aside)
    if not same_node:
        _adopt_other_stores(parts, names)
    report.kept_in = str(aside) if aside.exists() else None
    return report


def _own_key(home: Path) -> bytes | None:
    with suppress(KithError):  # a damaged key is replaced like a missing one
        return load_identity(home).key if (home / "identity.key").exists() else None
    return None


def _examine(parts: Parts, path: Path, identity: Identity, same_node: bool) -> _Incoming:
    """Opening it migrates an old backup, and refuses a newer one. Its sources are given today's rules."""
    with closing(Store(path, path.stem)) as store, store.write() as snapshot:
        nonce, notes = snapshot.state.nonce, own_digests(snapshot)
        id = store_id(identity.key, nonce)
        if not same_node or not (current := _current(parts, path.stem, nonce)):
            return _Incoming(path, id, nonce, Baseline(notes), 0, None)
        baseline = Baseline(notes, only=frozenset(current.notes.keys() - notes.keys()))
        served, revived_sources = _served(snapshot), keep_rules(snapshot, current.sources)
        later = sorted(note[0] for note in current.notes.values() if note not in served)
        return _Incoming(path, id, nonce, baseline, current.seq, len(served - current.served), revived_sources, later)


def _later_notes(store: _Incoming) -> str:
    named = first_few(store.later_notes, _NOTES_NAMED)
    return f"What was written in {store.path.stem} since the backup is moved aside with it: {named}."


def _current(parts: Parts, name: str, nonce: bytes) -> _Current | None:
    with suppress(DamagedError):
        if (store := parts.catalogue.find(name)) and store.state().nonce == nonce:
            with store.read() as snapshot:
                notes = (stored.record for stored in documents.every(snapshot) if stored.source is None)
                by_id = {record.id: (record.path, record.text) for record in notes}
                return _Current(snapshot.state.seq, _served(snapshot), by_id, sources.all_sources(snapshot.db))
    return None


def _served(snapshot: Snapshot) -> set[tuple[str, bytes]]:
    return {(stored.record.path, stored.record.text) for stored in documents.every(snapshot)}


def _prepare_book(parts: Parts, unpacked: Path, same_node: bool, report: Restored) -> bool:
    """Make the unpacked book what the home's will be. Says whether the home's own stays, and only absorbs it."""
    saved, merged = unpacked / "node.db", unpacked / "merged.db"
    with closing(TrustBook(saved)) as book:
        with book.reading():
            pass  # a damaged or newer backup is refused here
        if not parts.book.path.exists():
            return False
        if not restoring.is_sound(parts.book):
            restoring.forget_readers(book)
            report.notices.append(
                "The old trust book was damaged, so whom you revoked is not known. Share your stores again."
            )
            return False
        if not same_node:
            restoring.absorb_refusals(book, parts.book)
            return False
        with parts.book.database.connection() as db:
            copy_database(db, merged)
        with closing(TrustBook(merged)) as both:
            restoring.absorb(both, book)
    merged.replace(saved)
    return True


def _exposures(before: TrustBook | None, after: TrustBook, stores: list[_Incoming]) -> Iterator[str]:
    for store in stores:
        name, readers = store.path.stem, readers_of(after, store.id)
        if regained := sorted(set(readers) - set(readers_of(before, store.id) if before else ())):
            yield (
                f"{', '.join(regained)} could read {name} when the backup was made, and will again, even if you have "
                "revoked them or deleted some of it since."
            )
        elif readers and store.revived is None:
            yield f"{', '.join(readers)} will read {name} as it was, with all that you have deleted since."
        elif readers and store.revived:
            yield (
                f"{', '.join(readers)} will be able to read again {store.revived:,} of the documents in {name} that "
                "you have deleted or changed since the backup."
            )
        if readers and store.revived_sources:
            yield (
                f"{', '.join(readers)} will be able to read all that is now in /{', /'.join(store.revived_sources)}, "
                f"which you have removed from {name} since the backup."
            )


def _install(
    parts: Parts, unpacked: Path, identity: Identity, stores: list[_Incoming], keeps_book: bool, aside: Path
) -> None:
    """The book goes first: friends must not meet a restored store before it says which heads were lost."""
    gaps = []
    for each in stores:
        with closing(Store(each.path, each.path.stem)) as store:
            gaps.append(sign_after_loss(store, identity, each.replaced_seq))
    if keeps_book:
        with closing(TrustBook(unpacked / "node.db")) as saved:
            restoring.absorb(parts.book, saved)
    else:
        parts.book.close()
        _put(unpacked / "node.db", parts.book.path, aside)
        parts.book.reopen()
    if _own_key(parts.home) != identity.key:
        _put(unpacked / "identity.key", parts.home / "identity.key", aside)
        parts.keyring.reload()
    if (unpacked / "config.toml").exists() and not (parts.home / "config.toml").exists():
        _put(unpacked / "config.toml", parts.home / "config.toml", aside)
    with parts.book.writing():
        parts.book.own.note_restore(identity)
        for each, gap in zip(stores, gaps, strict=True):
            _record_loss(parts.book, each, gap)
            if not keeps_book and readers_of(parts.book, each.id):
                # Readers must stop asking a keeper that was added since the backup: revocations would not reach it.
                leasing.sign_keepers(parts.book, identity, each.nonce, afresh=True)
    for each in stores:
        place = parts.catalogue.path_of(each.path.stem)
        parts.catalogue.forget(place)
        _put(each.path, place, aside / "stores")


def _record_loss(book: TrustBook, store: _Incoming, gap: Gap) -> None:
    """A later backup makes good part of what an earlier restore lost."""
    for earlier in book.gaps.of(store.id):
        if earlier.low < gap.low < earlier.high:
            baseline = Baseline(store.baseline.digests, book.gaps.baseline(store.id, earlier).only)
            book.gaps.save(store.id, Gap(gap.low, earlier.high), baseline)
    if store.baseline.only is None or store.baseline.only:
        book.gaps.save(store.id, gap, store.baseline)


def _adopt_other_stores(parts: Parts, restored: list[str]) -> None:
    """The stores that the home had under its old key are signed with the new one."""
    for name in set(parts.catalogue.names()).difference(restored):
        with suppress(KithError):  # `db check` reports one that cannot be written
            sign_after_loss(parts.catalogue.require(name), parts.identity)


def _put(new: Path, place: Path, aside: Path) -> None:
    """The old file is linked aside with its journal, so there is no moment at which it is nowhere."""
    for old in (place, Path(f"{place}-wal")):
        if old.exists():
            aside.mkdir(0o700, parents=True, exist_ok=True)
            os.link(old, aside / old.name)
    remove_database(place)
    new.rename(place)
