"""Chooses the stores that a search reads from disk, asks live, and leaves alone."""

from msgspec import Struct

from kith.access.book.held import Remote
from kith.access.names import is_friends_store
from kith.api.parts import Parts
from kith.errors import BadInputError, NotFoundError
from kith.search.citations import Lineage
from kith.search.results import StoreReport
from kith.store.store import Store

_LONGEST_ERRAND_SECONDS = 1.5


class Chosen(Struct):
    on_disk: list[tuple[Store, Lineage]] = []
    live: list[Remote] = []
    unasked: list[StoreReport] = []

    @property
    def own(self) -> list[Store]:
        return [store for store, lineage in self.on_disk if lineage.served == "local"]


def choose(parts: Parts, names: list[str], peers: bool | None, origins: list[str], max_hops: int | None) -> Chosen:
    """`peers` true asks friends. None asks only the stores that `names` has and that have no mirror."""
    if (max_hops or 0) < 0:
        raise BadInputError("Hops are 0 or more.")
    friends_named = [name for name in names if is_friends_store(name)]
    if peers or (peers is None and friends_named):
        from kith.peers.client.outbox import run_errands

        run_errands(parts.network, min(parts.config.peer_timeout_seconds, _LONGEST_ERRAND_SECONDS), hurried=True)
    remotes = parts.book.held.remotes() if friends_named or not names else []
    parts.mirrors.delete_lapsed(remotes)
    if unknown := set(friends_named) - {remote.name for remote in remotes}:
        raise NotFoundError(f"No friend shares a store named {min(unknown)} with you. See `kith store list`.")
    me, chosen = parts.me(), Chosen()
    keys = {parts.book.people.require(name).key for name in origins if name not in ("you", me.id)}
    own = [parts.catalogue.require(name) for name in names if not is_friends_store(name)]
    if not names:
        own = parts.catalogue.all()
    if not origins or {"you", me.id} & {*origins}:
        chosen.on_disk += [(store, Lineage(store.name, me)) for store in own]
    for remote in (each for each in remotes if not names or each.name in names):
        silenced = remote.origin.is_silenced
        wanted = (
            not silenced
            and (not origins or remote.origin.key in keys)
            and (max_hops is None or remote.hops <= max_hops)
        )
        mirror = parts.mirrors.find(remote) if wanted else None
        if wanted and (peers or (peers is None and names and not mirror)):
            chosen.live.append(remote)
        elif mirror:
            chosen.on_disk.append((mirror, remote.lineage("mirror")))
        else:
            detail = _why_silenced(remote, bool(names), bool(peers)) if silenced else ""
            chosen.unasked.append(StoreReport(remote.name, "not-asked", None, detail))
    return chosen


def _why_silenced(remote: Remote, named: bool, peers: bool) -> str:
    """Muting is meant to be quiet. Blocking hides a store as a side effect, so it is said whenever hits are missed."""
    peer = remote.origin.name
    if remote.origin.blocked and (named or peers or remote.mirrored):
        hidden = "its mirror is hidden" if remote.mirrored else "it is not asked"
        return f"{hidden}, since you have blocked {peer}. To undo that, run `kith peer unblock {peer}`"
    return f"it is left out, since {peer} is muted or has a trust of 0" if named else ""


def without_peers(parts: Parts, chosen: Chosen, why: str) -> Chosen:
    """The same choice, with mirrors standing in for the stores that would have been asked live."""
    kept = Chosen(list(chosen.on_disk), [], list(chosen.unasked))
    for remote in chosen.live:
        if mirror := parts.mirrors.find(remote):
            kept.on_disk.append((mirror, remote.lineage("mirror")))
        else:
            kept.unasked.append(StoreReport(remote.name, "not-asked", None, why))
    return kept
