"""Moves a store's changes between two nodes: fetched by the one that copies, or pushed by the one that has them."""

import time
from collections.abc import Callable

from kith.peers.calls import Call, PeerError
from kith.peers.mirror.copying import MOST_PASSES, Copy
from kith.peers.server import replies
from kith.store.store import Store
from kith.support.progress import Progress
from kith_protocol import messages as wire
from kith_protocol.manifest import Head, verified_head

SECONDS_FOR_A_PAGE = 30
_BUSY_PAUSE_SECONDS = 0.05
_LONGEST_BUSY_SECONDS = 3600

_KEEPS_CHANGING = "it keeps changing. Run `kith sync` again when it is quieter"


def fetch(
    copy: Copy,
    ask: Callable[[wire.Sync], Call[wire.Synced]],
    check: Callable[[wire.Synced, int], None],
    progress: Progress,
) -> wire.Synced:
    """Stage pages until the last, and return that. `check` sees each page with its size, and raises to stop."""
    call, passes = ask(copy.wanted()), 0
    while passes < MOST_PASSES:
        page = call.reply()
        done = copy.advance(page, call.size)
        check(page, call.size)
        if not done:
            call = ask(copy.wanted())  # the sender works on it while this page is stored
        copy.stage(page)
        _report(progress, "copying", page, verified_head(page.head))
        if done:
            return page
        passes += not page.next
    raise PeerError("timeout", _KEEPS_CHANGING)


def push(store: Store, first: wire.Push, send: Callable[[wire.Push], wire.Wanted], progress: Progress) -> int:
    """Send the pages that a receiver asks for until it has applied them, and return how many bytes of text went."""
    wanted, passes, sent, busy_since = send(first), 0, 0, time.monotonic()
    while wanted.next or wanted.busy:
        if not wanted.next:
            if time.monotonic() - busy_since > _LONGEST_BUSY_SECONDS:
                raise PeerError("timeout", "it has been checking its copy for an hour")
            progress("checking", 0, 0)
            time.sleep(_BUSY_PAUSE_SECONDS)
            wanted = send(wire.Push(first.store))
            continue
        if passes == MOST_PASSES:
            raise PeerError("timeout", _KEEPS_CHANGING)
        with store.read() as snapshot:
            page = replies.synced(snapshot, wanted.next, wire.NO_GRANT)
        _report(progress, "pushing", page, verified_head(page.head))
        wanted, busy_since = send(wire.Push(first.store, wanted.next, page)), time.monotonic()
        sent += sum(len(piece.text) for piece in page.pieces)
        passes += not page.next
    return sent


def _report(progress: Progress, stage: str, page: wire.Synced, head: Head) -> None:
    progress(stage, min(page.next.slot, head.size) if page.next else head.size, head.size)
