"""A large document that has only grown, such as a log: only its end is cut, hashed and written again."""

from msgspec import structs

from kith.ingest.extract.result import Extracted, Section
from kith.ingest.pipeline.anchors import Earlier
from kith.ingest.pipeline.chunking import cut_chunks
from kith.ingest.pipeline.drafting import draft_with
from kith.store.content import chunks
from kith.store.content.documents import Stored
from kith.store.content.draft import Draft, Kept
from kith.store.store import Snapshot
from kith_protocol.cid import digest
from kith_protocol.manifest import Cut
from kith_protocol.terms import first_chunk_context

_FEWEST_CHUNKS = 50
_CHUNKS_CUT_AGAIN = 2


def appended_draft(snapshot: Snapshot, old: Stored, path: str, found: Extracted, modified: int) -> Draft | None:
    """None unless the old text is the start of the new, and all that its chunks are found by is the same."""
    before = old.record
    if (
        before.chunks < _FEWEST_CHUNKS
        or before.size >= len(found.text)
        or digest(found.text[: before.size]) != before.text
    ):
        return None
    kept = Kept(before.chunks - _CHUNKS_CUT_AGAIN, before.size, chunks.tree_of(snapshot, old.number))
    last = list(chunks.cuts(snapshot, old.number, kept.chunks, _CHUNKS_CUT_AGAIN).values())
    base, lines = last[0].start, last[0].first_line - 1
    later = (structs.replace(each, start=each.start - base) for each in found.sections if each.start > base)
    sections = [Section(0, last[0].headings, last[0].page), *later]
    earlier = Earlier(found.text[base : before.size], [_shifted(cut, -base, -lines) for cut in last])
    cuts = [_shifted(cut, base, lines) for cut in cut_chunks(found.text[base:], sections, earlier)]
    new = draft_with(path, found, modified, cuts, kept=kept)
    contexts = [(each.title, each.type, first_chunk_context(each)) for each in (before, new.record)]
    return new if cuts and contexts[0] == contexts[1] else None


def _shifted(cut: Cut, offset: int, lines: int) -> Cut:
    return structs.replace(cut, start=cut.start + offset, end=cut.end + offset, first_line=cut.first_line + lines)
