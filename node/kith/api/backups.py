"""A backup is a zip of the node's key, its trust book, its settings and its stores. Mirrors can be fetched again."""

import contextlib
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from msgspec import Struct

from kith.access.book import TrustBook, restoring
from kith.access.book.schema import MIGRATIONS as BOOK_MIGRATIONS
from kith.api.parts import Parts
from kith.errors import BadInputError, ConflictError, DamagedError, KithError, NotFoundError
from kith.home.daemon_file import find_daemon
from kith.home.key import load_identity
from kith.home.private_files import flush_to_disk, write_private
from kith.store.catalogue import remove_database
from kith.store.sqlite.database import Database
from kith.store.sqlite.migrations import copy_database
from kith.store.store import Store
from kith.store.writing.editor import editing
from kith.support.times import now_ms
from kith_protocol.keys import Identity

_MEMBER = re.compile(r"identity\.key|node\.db|config\.toml|stores/[^\W_][\w.-]{0,63}\.db")


class Backup(Struct, frozen=True):
    file: str
    stores: list[str]
    bytes: int
    notices: list[str]


class Restored(Struct):
    stores: list[str]
    replaces: list[str]  # stores of the same name, and the node's key if it is another
    kept_in: str | None = None  # where what was replaced now lies
    notices: list[str] = []


def db_backup(parts: Parts, file: str | os.PathLike[str]) -> Backup:
    """Write the stores, the key and the grants to one new file. The daemon may be running."""
    file = Path(file)
    if file.exists():
        raise ConflictError(f"{file} exists already. Choose a new name, so that no older backup is lost.")
    home, stores, notices = parts.home, [], []
    load_identity(home)  # so that there is a key
    with tempfile.TemporaryDirectory(prefix=".kith-backup-", dir=file.absolute().parent) as scratch:
        copy, packed = Path(scratch, "copy.db"), write_private(Path(scratch, "backup.zip"), b"")
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            for name in ("identity.key", "config.toml"):
                if (home / name).exists():
                    archive.write(home / name, name)
            for path in [*(parts.catalogue.path_of(name) for name in parts.catalogue.names()), parts.book.path]:
                # A store is copied in whatever format it has. The book is made if there is none yet.
                database = (
                    Database(path, BOOK_MIGRATIONS, create=True) if path == parts.book.path else Database(path, None)
                )
                try:
                    with contextlib.closing(database), database.connection() as db:
                        copy_database(db, copy)
                except DamagedError as error:
                    if path == parts.book.path:
                        raise
                    notices.append(f"{path.stem} is not in the backup. {error}")
                    continue
                archive.write(copy, path.relative_to(home).as_posix())
                if path != parts.book.path:
                    stores.append(path.stem)
        with packed.open("r+b") as written:
            flush_to_disk(written)
        packed.rename(file)
    return Backup(str(file), stores, file.stat().st_size, notices)


def db_restore(parts: Parts, file: str | os.PathLike[str], *, dry_run: bool = False) -> Restored:
    """Put a backup's stores, key and grants into this home. What they replace is moved aside, not deleted."""
    home, file = parts.home, Path(file)
    if not file.is_file():
        raise NotFoundError(f"There is no backup at {file}. Check the path.")
    with tempfile.TemporaryDirectory(prefix=".restoring-", dir=home) as scratch:
        unpacked = Path(scratch)
        names = _unpack(file, unpacked, only_key=dry_run)
        identity, own = load_identity(unpacked), _own_key(home)
        stores = sorted(Path(name).stem for name in names if name.startswith("stores/"))
        report = Restored(stores, [name for name in stores if parts.catalogue.path_of(name).exists()])
        if own not in (None, identity.key):
            if find_daemon(home):
                raise ConflictError(
                    "The backup is of another node than the one that is running. Stop the daemon first."
                )
            report.replaces.append("this node's key")
        if dry_run:
            return report
        # Opening them migrates an old backup, and refuses a newer one, before anything in the home changes.
        with contextlib.closing(TrustBook(unpacked / "node.db")) as book, book.reading():
            pass
        for name in stores:
            _sign_afresh(unpacked / "stores" / f"{name}.db", identity)
        aside = home / "backups" / f"replaced-{now_ms()}"
        _restore_book(parts, unpacked, own == identity.key, aside, report)
        if own != identity.key:
            _put(unpacked / "identity.key", home / "identity.key", aside)
            parts.keyring.reload()
        if (unpacked / "config.toml").exists() and not (home / "config.toml").exists():
            _put(unpacked / "config.toml", home / "config.toml", aside)
        for name in stores:
            parts.catalogue.forget(parts.catalogue.path_of(name))
            _put(unpacked / "stores" / f"{name}.db", parts.catalogue.path_of(name), aside / "stores")
    for name in set(parts.catalogue.names()).difference(stores) if own != identity.key else ():
        with contextlib.suppress(KithError):
            _sign_afresh(parts.catalogue.path_of(name), identity)
    report.kept_in = str(aside) if aside.exists() else None
    return report


def _unpack(file: Path, into: Path, only_key: bool) -> list[str]:
    (into / "stores").mkdir()
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            if not {"identity.key", "node.db"} <= set(names) or not all(map(_MEMBER.fullmatch, names)):
                raise zipfile.BadZipFile("it holds other files")
            if sum(each.file_size for each in archive.infolist()) > shutil.disk_usage(into).free:
                raise ConflictError("There is not enough free space to unpack the backup. Free some, and try again.")
            for name in ["identity.key"] if only_key else names:
                with archive.open(name) as packed, write_private(into / name, b"").open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                    flush_to_disk(unpacked)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise BadInputError(f"{file} is not a whole kith backup ({error}). Nothing was changed.") from error
    return names


def _own_key(home: Path) -> bytes | None:
    with contextlib.suppress(KithError):
        return load_identity(home).key if (home / "identity.key").exists() else None
    return None


def _sign_afresh(path: Path, identity: Identity) -> None:
    """With a later seq, and every slot marked as changed, so that friends and their mirrors follow."""
    with contextlib.closing(Store(path, path.stem)) as store, editing(store, identity) as editor:
        editor.tree.touch_all()


def _restore_book(parts: Parts, unpacked: Path, same_node: bool, aside: Path, report: Restored) -> None:
    current, saved = parts.book.path, unpacked / "node.db"
    with contextlib.closing(TrustBook(saved)) as book:
        try:
            if current.exists():
                if not restoring.is_sound(parts.book):
                    raise DamagedError
                if same_node:
                    restoring.absorb(parts.book, book)
                    return
                restoring.absorb_refusals(book, parts.book)
        except DamagedError:
            restoring.end_everything(book)
            report.notices.append(
                "The old trust book was damaged, so whom you revoked is not known. Share your stores again."
            )
    parts.book.close()
    _put(saved, current, aside)
    parts.book.reopen()


def _put(new: Path, place: Path, aside: Path) -> None:
    """The old file is linked aside with its journal, so there is no moment at which it is nowhere."""
    for old in (place, Path(f"{place}-wal")):
        if old.exists():
            aside.mkdir(0o700, parents=True, exist_ok=True)
            os.link(old, aside / old.name)
    remove_database(place)
    new.rename(place)
