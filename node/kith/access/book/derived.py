"""The parts of stores that have been shared. Each is published as a derived store, which this can rebuild."""

from msgspec import Struct, structs

from kith.access.book.transactions import Transactions


class SharedPart(Struct, frozen=True):
    id: bytes  # of the derived store
    nonce: bytes
    name: str  # as friends see it
    parent: bytes
    parent_name: str
    folder: str  # empty for the whole store
    tag: str  # empty for any

    @property
    def described(self) -> str:
        """As `notes:/garden` or `notes, tagged roses`."""
        place = f"{self.parent_name}:{self.folder}" if self.folder else self.parent_name
        return f"{place}, tagged {self.tag}" if self.tag else place


class SharedParts:
    def __init__(self, sql: Transactions) -> None:
        self._sql = sql

    def all(self) -> list[SharedPart]:
        return self._where("true")

    def of(self, parent: bytes) -> list[SharedPart]:
        return self._where("parent = ?", parent)

    def with_id(self, id: bytes) -> SharedPart | None:
        return next(iter(self._where("id = ?", id)), None)

    def named(self, name: str) -> SharedPart | None:
        return next(iter(self._where("name = ?", name)), None)

    def add(self, part: SharedPart) -> None:
        self._sql.write("INSERT OR IGNORE INTO shared_parts VALUES (?, ?, ?, ?, ?, ?, ?)", *structs.astuple(part))

    def remove(self, part: SharedPart) -> None:
        self._sql.write("DELETE FROM shared_parts WHERE id = ?", part.id)

    def _where(self, condition: str, *bound: object) -> list[SharedPart]:
        rows = self._sql.rows(f"SELECT * FROM shared_parts WHERE {condition} ORDER BY name, rowid", *bound)
        return [SharedPart(*row) for row in rows]
