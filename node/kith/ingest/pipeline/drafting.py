"""Makes what an extractor found into a draft that a store can hold."""

from collections.abc import Sequence

from msgspec import json

from kith.ingest.extract.formats import ending_of
from kith.ingest.extract.result import Extracted, Skipped
from kith.ingest.pipeline.anchors import Earlier
from kith.ingest.pipeline.chunking import cut_chunks
from kith.store.content import chunks, documents
from kith.store.content.documents import Stored
from kith.store.content.draft import SKIPPED, Draft, Kept, draft
from kith.store.store import Snapshot
from kith.support.times import now_ms
from kith_protocol.manifest import Cut, Metadata

MOST_DESCRIPTION_BYTES = 16_000  # of tags and of metadata, which travel in every proof

_EMPTY_CUT = Cut(0, 0, 1, (), None)  # a hit is a chunk, so even an empty document needs one to be found by name


def draft_of(
    path: str,
    found: Extracted,
    modified: int,
    refs: tuple[str, ...] = (),
    cited: tuple[bytes, ...] = (),
    earlier: Earlier | None = None,
) -> Draft:
    return draft_with(
        path, found, modified, cut_chunks(found.text, found.sections, earlier) or [_EMPTY_CUT], refs, cited
    )


def draft_with(
    path: str,
    found: Extracted,
    modified: int,
    cuts: Sequence[Cut],
    refs: tuple[str, ...] = (),
    cited: tuple[bytes, ...] = (),
    kept: Kept | None = None,
) -> Draft:
    """For a text that has been cut already."""
    return draft(
        path,
        found.text,
        cuts,
        title=found.title,
        type=found.type,
        tags=tuple(_within_limit(dict.fromkeys(found.tags, ""))),
        metadata=_within_limit(found.metadata),
        modified=modified,
        indexed=now_ms(),
        links=found.links,
        refs=refs,
        cited=cited,
        kept=kept,
    )


def earlier_of(snapshot: Snapshot, old: Stored | None) -> Earlier | None:
    """The text and cuts of the document that a draft will replace, so that its unchanged chunks keep their vectors."""
    if not old or old.record.chunks < 2:
        return None
    cuts = chunks.cuts(snapshot, old.number, 0, old.record.chunks)
    return Earlier(documents.text_of(snapshot, old), list(cuts.values()))


def name_only(path: str, skipped: Skipped) -> Extracted:
    """What stands for a file that was not read, so that it is found by its name."""
    name = path.rpartition("/")[2]
    ending = ending_of(name)
    return Extracted(name.encode(), ending if ending.isalnum() else "bin", metadata={SKIPPED: skipped.reason})


def _within_limit(values: Metadata) -> Metadata:
    kept, room = {}, MOST_DESCRIPTION_BYTES
    for key, value in values.items():
        if (size := len(json.encode([key, value]))) <= room:
            kept[key], room = value, room - size
    return kept
