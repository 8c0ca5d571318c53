"""Returns a database's free space, and leaves nothing of what was deleted in its file."""

from kith.errors import ConflictError
from kith.store.keyword_index.postings import repack
from kith.store.keyword_index.writing import gather_words_again
from kith.store.sqlite.database import Database
from kith.store.store import Store


def vacuum_store(store: Store) -> None:
    """The keyword index and its packed lists keep a deleted text's words until they are made again."""
    with store.write() as snapshot:
        snapshot.db.execute("INSERT INTO keywords (keywords) VALUES ('optimize'); DELETE FROM packs")
        snapshot.db.execute("INSERT INTO names (names) VALUES ('optimize')")
        gather_words_again(snapshot.db, snapshot.analyser)
    repack(store)
    vacuum(store.database)


def vacuum(database: Database) -> None:
    with database.connection() as db:
        db.execute("VACUUM")
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").get[0]:
            raise ConflictError(f"Another process keeps reading {database.path}. Run `kith db vacuum` again.")
