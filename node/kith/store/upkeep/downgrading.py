"""Format 1 knows no optional fields. SQL cannot take them out of records, since the head must then be signed again."""

from msgspec import structs

from kith.store.content import documents, originals
from kith.store.store import Store
from kith.store.writing.editor import editing
from kith_protocol.keys import Identity


def has_optional_fields(store: Store) -> bool:
    with store.read() as snapshot:
        return any(stored.record.optional for stored in documents.every(snapshot))


def drop_optional_fields(store: Store, identity: Identity) -> None:
    with editing(store, identity) as editor:
        originals.forget_all(editor.snapshot.db)
        for stored in documents.every(editor.snapshot):
            if stored.record.optional:
                editor.amend(stored.number, structs.replace(stored.record, optional=()))
