"""Lists what is new, by trust and time, and remembers the look."""

import contextlib
import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from kith.access.book.held import Remote
from kith.api.news.hearing import Heard, Hearing
from kith.api.parts import Parts, listed
from kith.errors import BadInputError, KithError
from kith.peers.client.news import Arrived
from kith.search.results import Provenance
from kith.store.content.draft import title_of
from kith.support.progress import Progress, quiet
from kith.support.spoken_dates import parse_bound
from kith.support.times import iso, now_ms
from kith_protocol.messages import MOST_HITS
from kith_protocol.news import Since

MOST_DOCUMENTS = 1000
_HALF_LIFE_MS = 7 * 86_400_000  # a friend who is trusted twice as much is a week ahead


class NewDocument(Struct, frozen=True):
    store: str
    path: str
    title: str
    type: str
    change: Literal["added", "changed"]
    at: str
    provenance: Provenance


class News(Struct, frozen=True):
    documents: list[NewDocument]
    more: dict[str, int]  # for each store, how many are new and not listed
    notices: list[str]


def new(
    parts: Parts,
    query: str | None = None,
    *,
    since: str | None = None,
    peers: bool = False,
    stores: Sequence[str] | None = None,
    limit: int = 20,
    mark: bool = True,
    progress: Progress = quiet,
) -> News:
    """What was added or changed in friends' stores since the last look, or since an age or a date.

    It reads mirrors; `peers` first syncs them, and asks the other stores too. A query keeps only what is relevant,
    and is sent to nobody. The look is remembered unless there is a query or `since`, or `mark` is false.
    """
    if not 1 <= limit <= MOST_DOCUMENTS:
        raise BadInputError(f"The number of documents is from 1 to {MOST_DOCUMENTS:,}.")
    query, now, notices = (query or "").strip(), now_ms(), list[str]()
    remotes = _chosen(parts, listed(stores), notices)
    looks = parts.book.looks.all()
    cursors = {
        each.id: Since(parse_bound(since).moment) if since else looks.get(each.id, Since(0, 0)) for each in remotes
    }
    hearing = Hearing(parts, cursors, MOST_HITS if query else limit, notices)
    heard = hearing.from_friends(remotes, progress) if peers else []
    heard += hearing.from_mirrors(_chosen(parts, listed(stores), []) if peers else remotes)
    if not peers and (unread := [each.name for each in remotes if not each.mirrored]):
        notices.append(f"Without a mirror, and so not looked at: {', '.join(unread)}. Ask for them with --peers.")
    if query:
        from kith.api.news.relevance import relevant

        heard = relevant(parts, heard, query, notices)
    elif mark and not since:
        _remember(parts, heard, looks, now)
    return _ordered(heard, limit, now, notices)


def _chosen(parts: Parts, names: list[str], notices: list[str]) -> list[Remote]:
    chosen = []
    for remote in map(parts.book.held.remote, names) if names else parts.book.held.remotes():
        if remote.live and not remote.origin.is_silenced:
            chosen.append(remote)
        elif names:
            notices.append(f"{remote.name} is left out: its peer is muted or blocked, or your access has ended.")
    return chosen


def _remember(parts: Parts, heard: list[Heard], looks: dict[bytes, Since], now: int) -> None:
    moved = [each for each in heard if each.news.total or looks.get(each.remote.id, Since()).seq != each.news.head.seq]
    if moved:
        with contextlib.suppress(KithError):  # on a full disk, they are only listed again
            parts.book.looks.add({each.remote.id: Since(now, each.news.head.seq) for each in moved})


def _ordered(heard: list[Heard], limit: int, now: int, notices: list[str]) -> News:
    """By trust and time, but the later documents of an import come after everything else."""

    def place(pair: tuple[Heard, Arrived]) -> tuple[int, float]:
        store, item = pair
        age = max(now - item.at, 0)
        return item.tier, age / _HALF_LIFE_MS - math.log2(store.lineage.trust)

    shown = sorted(((store, item) for store in heard for item in store.news.items), key=place)[:limit]
    counts = Counter(store.remote.name for store, _ in shown)
    more = {each.remote.name: left for each in heard if (left := each.news.total - counts[each.remote.name])}
    return News([_document(*pair) for pair in shown], more, notices)


def _document(store: Heard, item: Arrived) -> NewDocument:
    record = item.record
    return NewDocument(
        store=store.remote.name,
        path=record.path,
        title=title_of(record),
        type=record.type,
        change="added" if item.added else "changed",
        at=iso(min(item.at, now_ms())),
        provenance=store.lineage.provenance(store.news.head, record, store.synced_at),
    )
