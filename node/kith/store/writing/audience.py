"""Who reads which documents of a store, when some read all of it and others only a folder or a tag."""

from msgspec import Struct

from kith.store.content.screening import passing_records
from kith.store.writing.derived import Selection
from kith_protocol.manifest import DocumentRecord
from kith_protocol.messages import Filters


class Audience(Struct, frozen=True):
    readers: dict[Selection, set[str]] = {}  # their names; a selection that nobody reads is not here

    def of(self, record: DocumentRecord) -> set[str]:
        """Those who read this document, or would once it is stored."""
        found = set()
        for selection, names in self.readers.items():
            if selection.path_within(record.path) is not None and _has_tag(record, selection.tag):
                found |= names
        return found


def _has_tag(record: DocumentRecord, tag: str) -> bool:
    return not tag or bool(passing_records(Filters(tags=(tag,)), [record]))
