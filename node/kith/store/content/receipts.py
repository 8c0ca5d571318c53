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
    db.executemany(
        "DELETE FROM facets WHERE key = 'receipt' AND value = ?2 AND document = (SELECT number FROM documents WHERE path = ?1)",
        held.items() - receipts.items(),
    )
    db.executemany(
        "INSERT INTO facets SELECT 'receipt', ?2, number FROM documents WHERE path = ?1",
        receipts.items() - held.items(),
    )
