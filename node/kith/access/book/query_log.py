"""What this node has asked of others. What others ask of it is never recorded."""

from typing import Any

from msgspec import Struct, json, structs

from kith.access.book.transactions import Transactions
from kith.support.times import iso, now_ms
from kith_protocol.messages import RECORD_ONLY, Filters, Message

_QUERIES_KEPT = 10_000
_PLAIN_NAMES = {"ask": "search", "browse": "list", "fetch": "original"}
_PATH_FIELDS = ("reference", "folder")


class Asked(Struct, frozen=True):
    at: str
    stores: list[str]
    query: str
    request: str = "search"  # or `read`, `list`, `original`…
    path: str = ""  # of the document or folder
    filters: dict[str, Any] = {}  # those that were set


def tells_an_interest(message: Message) -> bool:
    """Whether a request holds the user's words or paths. The later pieces of one document tell nothing more."""
    fields = structs.asdict(message)
    is_first = fields.get("offset", 0) in (0, RECORD_ONLY)
    return is_first and not fields.keys().isdisjoint(("query", "filters", *_PATH_FIELDS))


class QueryLog:
    def __init__(self, sql: Transactions) -> None:
        self._sql = sql

    def add(self, stores: list[str], message: Message) -> None:
        """The entry is made from the very message that is sent, so it cannot leave a filter out."""
        fields, kind = structs.asdict(message), type(message).__name__.lower()
        path = next((fields[name] or "/" for name in _PATH_FIELDS if name in fields), "")
        filters = json.encode(_those_set(fields.get("filters", Filters()))).decode()
        row = now_ms(), " ".join(stores), fields.get("query", ""), _PLAIN_NAMES.get(kind, kind), path, filters
        with self._sql.begin(write=True):
            self._sql.write("INSERT INTO asked VALUES (?, ?, ?, ?, ?, ?)", *row)
            self._sql.write("DELETE FROM asked WHERE rowid <= last_insert_rowid() - ?", _QUERIES_KEPT)

    def latest(self, count: int) -> list[Asked]:
        """Newest first."""
        newest = "SELECT at, stores, query, request, path, filters FROM asked ORDER BY rowid DESC LIMIT ?"
        return [
            Asked(iso(at), stores.split(), query, request, path, json.decode(filters))
            for at, stores, query, request, path, filters in self._sql.rows(newest, min(max(count, 0), _QUERIES_KEPT))
        ]


def _those_set(filters: Filters) -> dict[str, Any]:
    unset = structs.asdict(Filters())
    given = {name: value for name, value in structs.asdict(filters).items() if value != unset[name]}
    for name in given.keys() & {"after", "before"}:
        given[name] = iso(given[name])
    for name in given.keys() & {"after_clock", "before_clock"}:  # the user's own wall clock, which tells their zone
        given[name] = iso(given[name]).removesuffix("Z")
    return given | {name: spelt for name, spelt in _lists(filters).items() if spelt}


def _lists(filters: Filters) -> dict[str, list[str]]:
    """As they would be typed."""
    clauses = []
    for clause in filters.clauses:
        either = " OR ".join(f"{each.kind}:{each.value}" for each in clause.any_of)
        clauses.append(f"-{either}" if clause.negated else either)
    return {"meta": [f"{key}={value}" for key, value in filters.meta], "clauses": clauses}
