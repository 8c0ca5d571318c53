"""For each message of a mailbox, the digest of the bytes that it was read from.

A receipt is a facet of the message's document, so it goes when that is rewritten or removed. It is never shared.
"""

from collections.abc import Mapping

import apsw

_HELD = """SELECT path, value FROM documents CROSS JOIN facets INDEXED BY facets_by_document ON document = number
           WHERE source = ? AND file = ? AND key = 'receipt'"""


def of_file(db: apsw.Connection, source: str, file: str) -> dict[str, str]:
    """By path."""
    return dict(db.execute(_HELD, (source, file)))


def replace(db: apsw.Connection, source: str, file: str, receipts: Mapping[str, str]) -> None:
    """Only those that differ are written."""
    held = of_file(db, source, file)
    stale = """DELETE FROM facets
               WHERE document = (SELECT number FROM documents WHERE path = ?) AND key = 'receipt' AND value = ?"""
    db.executemany(stale, held.items() - receipts.items())
    new = "INSERT INTO facets SELECT 'receipt', ?2, number FROM documents WHERE path = ?1"
    db.executemany(new, receipts.items() - held.items())
