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

from kith.access.book.schema import MIGRATIONS as BOOK_MIGRATIONS
from kith.api.parts import Parts
from kith.errors import BadInputError, ConflictError, DamagedError
from kith.home.key import load_identity
from kith.home.private_files import write_private
from kith.home.system.files import flush_to_disk
from kith.store.sqlite.database import Database
from kith.store.sqlite.migrations import copy_database

_MEMBER = re.compile(r"identity\.key|node\.db|config\.toml|stores/[^\W_][\w.-]{0,63}\.db")


class Backup(Struct, frozen=True):
    file: str
    stores: list[str]
    bytes: int
    notices: list[str]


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


def unpack(file: Path, into: Path) -> None:
    """Into an empty folder. A zip that holds anything but a backup's files is refused."""
    (into / "stores").mkdir()
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            if not {"identity.key", "node.db"} <= set(names) or not all(map(_MEMBER.fullmatch, names)):
                raise zipfile.BadZipFile("it holds other files")
            if sum(each.file_size for each in archive.infolist()) > shutil.disk_usage(into).free:
                raise ConflictError("There is not enough free space to unpack the backup. Free some, and try again.")
            for name in names:
                with archive.open(name) as packed, write_private(into / name, b"").open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                    flush_to_disk(unpacked)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise BadInputError(f"{file} is not a whole kith backup ({error}). Nothing was changed.") from error
