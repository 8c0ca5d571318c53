"""For each message of a mailbox, the digest of its bytes. While that stays the same, the message is not read again.

A receipt is a facet of the message's document, so it goes when that is rewritten or removed. It is never shared.
"""

from collections.abc import Iterable, Mapping

import apsw

_DOCUMENT = "(SELECT number FROM documents WHERE path = ?)"


def member_at(source: str, file: str, path: str) -> str:
    """The message that is at a path, or that has it as an attachment."""
    return path.removeprefix(_folder_of(source, file)).partition("/")[0]


def of_file(db: apsw.Connection, source: str, file: str) -> dict[str, str]:
    """By member."""
    held = """SELECT path, value FROM documents CROSS JOIN facets INDEXED BY facets_by_document ON document = number
              WHERE source = ? AND file = ? AND key = 'receipt'"""
    folder = _folder_of(source, file)
    return {path.removeprefix(folder): digest for path, digest in db.execute(held, (source, file))}


def replace(db: apsw.Connection, source: str, file: str, receipts: Mapping[str, str]) -> None:
    """Only those that differ are written."""
    held, folder = of_file(db, source, file), _folder_of(source, file)
    drop(db, source, file, [member for member, _ in held.items() - receipts.items()])
    new = [(digest, folder + member) for member, digest in receipts.items() - held.items()]
    db.executemany("INSERT INTO facets SELECT 'receipt', ?, number FROM documents WHERE path = ?", new)


def drop(db: apsw.Connection, source: str, file: str, members: Iterable[str]) -> None:
    paths = [(_folder_of(source, file) + member,) for member in members]
    db.executemany(
        f"DELETE FROM facets INDEXED BY facets_by_document WHERE document = {_DOCUMENT} AND key = 'receipt'", paths
    )


def _folder_of(source: str, file: str) -> str:
    """Where a mailbox's messages lie. A source that is one file knows it as ""."""
    return f"/{source}/{file}/" if file else f"/{source}/"
