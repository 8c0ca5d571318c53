"""Makes what an extractor found into a draft that a store can hold."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import json

from kith.ingest.extract.formats import ending_of
from kith.ingest.extract.result import Extracted, Skipped
from kith.ingest.pipeline.chunking import cut_chunks
from kith.store.content.draft import SKIPPED, Draft, draft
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
    cuts: Sequence[Cut] = (),
) -> Draft:
    return draft(
        path,
        found.text,
        cuts or cuts_of(found),
        title=found.title,
        type=found.type,
        tags=tuple(_within_limit(dict.fromkeys(found.tags, ""))),
        metadata=_within_limit(found.metadata),
        modified=modified,
        indexed=now_ms(),
        links=found.links,
        refs=refs,
        cited=cited,
    )


def cuts_of(found: Extracted) -> list[Cut]:
    return cut_chunks(found.text, found.sections) or [_EMPTY_CUT]


def name_only(path: str, skipped: Skipped) -> Extracted:
    """What stands for a file that was not read, so that it is found by its name."""
    name = path.rpartition("/")[2]
    ending = ending_of(name)
    return Extracted(name.encode(), ending if ending.isalnum() else "bin", metadata={SKIPPED: skipped.reason})


def same_outline(old: Sequence[Cut], new: Sequence[Cut]) -> bool:
    """Whether two ways to cut one text agree on its sections, and on how much of it is covered."""

    def outline(cuts: Sequence[Cut]) -> list[object]:
        runs = [list(run) for _, run in groupby(cuts, lambda cut: (cut.headings, cut.page))]
        return [(run[0].headings, run[0].page, run[0].start, run[-1].end) for run in runs]

    covered = [sum(cut.end - cut.start for cut in cuts) for cuts in (old, new)]
    return outline(old) == outline(new) and covered[1] >= 0.9 * covered[0]  # white space at the cuts is not covered


def _within_limit(values: Metadata) -> Metadata:
    kept, room = {}, MOST_DESCRIPTION_BYTES
    for key, value in values.items():
        if (size := len(json.encode([key, value]))) <= room:
            kept[key], room = value, room - size
    return kept
