"""Gathers each store's news: from its mirror, or from its origin or keeper."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from kith.access.book.held import Remote
from kith.api.mirrors import finish_syncs
from kith.api.parts import Parts
from kith.errors import KithError
from kith.peers.client.news import Arrived, StoreNews, ask_news
from kith.peers.client.reading import asking_about
from kith.peers.mirror.syncing import Sync
from kith.search.citations import Lineage
from kith.store.content import news
from kith.store.store import Snapshot, Store
from kith.support.progress import Progress
from kith_protocol.manifest import verified_head
from kith_protocol.news import Since

_MOST_AT_ONCE = 16


class Heard(Struct, frozen=True):
    """One store's news."""

    remote: Remote
    lineage: Lineage
    since: Since
    news: StoreNews
    mirror: Store | None = None
    synced_at: int | None = None


def as_arrived(snapshot: Snapshot, items: list[news.Item]) -> list[Arrived]:
    return [Arrived(news.record_of(snapshot.db, each), each.added, each.at, each.tier) for each in items]


class Hearing:
    """A store that fails is named in `notices`, and does not stop the others."""

    def __init__(self, parts: Parts, cursors: dict[bytes, Since], limit: int, notices: list[str]) -> None:
        self._parts, self._cursors, self._limit, self._notices = parts, cursors, limit, notices

    def from_mirrors(self, remotes: list[Remote]) -> Iterator[Heard]:
        for remote in remotes:
            try:
                if mirror := self._parts.mirrors.find(remote):
                    yield self._read(remote, mirror)
            except KithError as error:
                self._notices.append(f"{remote.name}: {error}")

    def from_friends(self, remotes: list[Remote], progress: Progress) -> list[Heard]:
        """Sync the stores that have mirrors, and ask the others, all of which are dialled at once."""
        syncs = [Sync(self._parts.network, each) for each in remotes if each.mirrored]
        with ThreadPoolExecutor(_MOST_AT_ONCE, "news") as threads:
            asked = threads.map(self._ask, [each for each in remotes if not each.mirrored])
            self._notices += [each.error for each in finish_syncs(self._parts, syncs, True, progress) if each.error]
            return list(filter(None, asked))

    def _read(self, remote: Remote, mirror: Store) -> Heard:
        since = self._cursors[remote.id]
        with mirror.read() as snapshot:
            unchanged = since.seq is not None and snapshot.state.seq <= since.seq
            items, total = ([], 0) if unchanged else news.choose(snapshot.db, since, self._limit)
            arrived = as_arrived(snapshot, items)
        found = StoreNews(verified_head(snapshot.state.head), arrived, total)
        return Heard(remote, remote.lineage("mirror"), since, found, mirror, snapshot.state.synced_at)

    def _ask(self, remote: Remote) -> Heard | None:
        network, since = self._parts.network, self._cursors[remote.id]
        try:
            with asking_about(network, remote) as route:
                found = ask_news(route, since, self._limit, network.config.peer_timeout_seconds)
        except KithError as error:
            self._notices.append(str(error))
            return None
        return Heard(remote, route.lineage(), since, found)
