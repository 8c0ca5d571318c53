"""Opens and lists a friend's documents live, verified against the signed manifest."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from kith.access.book.held import Remote
from kith.errors import RefusedError, UnavailableError
from kith.ingest.extract.result import MOST_TEXT_BYTES
from kith.peers.calls import PeerError
from kith.peers.client.routing import Route, Routing
from kith.peers.mirror.transfer import SECONDS_FOR_A_PAGE
from kith.peers.network import Network
from kith.search.citations import Lineage
from kith.store.content.places import folder_range
from kith_protocol import messages as wire
from kith_protocol.cid import digest
from kith_protocol.errors import InvalidError
from kith_protocol.manifest import DocumentRecord, Head
from kith_protocol.proofs import check_text, verified_document

_LEAST_PART_BYTES = 16_384  # or a peer could keep a reader for ever, a byte at a time


class Fetched(Struct, frozen=True):
    head: Head
    record: DocumentRecord
    text: bytes
    cited: tuple[bytes, ...]
    lineage: Lineage


@contextmanager
def dealing_with(remote: Remote) -> Iterator[None]:
    """Turns what a peer does wrong into errors for the user."""
    if remote.origin.blocked:
        raise RefusedError(f"You have blocked {remote.origin.name}. Run `kith peer unblock` first.")
    try:
        yield
    except InvalidError as error:
        raise RefusedError(f"What {remote.name} sent does not verify: {error}. Nothing of it was kept.") from error
    except PeerError as error:
        raise error.about(remote.name) from error


@contextmanager
def asking_about(network: Network, remote: Remote, route: Route | None = None) -> Iterator[Route]:
    """A route to a store's origin or keeper, unless one is given. Finding it also brings news of keepers."""
    with dealing_with(remote):
        route = route or Routing(network, remote, network.config.peer_timeout_seconds, always=True).route()
        try:
            yield route
        except PeerError as error:
            raise route.heed(error) from error


def fetch_document(network: Network, remote: Remote, reference: str) -> Fetched:
    text = bytearray()
    first: tuple[wire.Part, Head, DocumentRecord] | None = None
    with asking_about(network, remote) as route:
        while not first or len(text) < first[2].size:
            seconds = SECONDS_FOR_A_PAGE if first else network.config.peer_timeout_seconds
            part = route.call(wire.Read(remote.id, reference, len(text)), wire.Part, seconds).reply()
            head = route.accept_head(part.head)
            record = verified_document(head, part.document)
            first = first or (part, head, record)
            if record.text != first[2].text:
                raise UnavailableError(f"{reference} changed while it was being read. Try again.")
            if reference not in (record.path, record.id) or record.size > 2 * MOST_TEXT_BYTES:
                raise InvalidError("it is not the document that was asked for")
            if len(part.text) < min(_LEAST_PART_BYTES, record.size - len(text)):
                raise InvalidError("its text is cut short")
            text += part.text
        part, head, record = first
        if digest(text) != record.text or tuple(map(digest, part.cited)) != record.cites:  # type: ignore[arg-type]
            raise InvalidError("its text is not what was signed")
        check_text(bytes(text))
    return Fetched(head, record, bytes(text), part.cited, route.lineage())


def fetch_record(network: Network, remote: Remote, reference: str) -> DocumentRecord:
    """Verified, and without its text."""
    with asking_about(network, remote) as route:
        asked = wire.Read(remote.id, reference, wire.RECORD_ONLY)
        part = route.call(asked, wire.Part, network.config.peer_timeout_seconds).reply()
        record = verified_document(route.accept_head(part.head), part.document)
        if reference not in (record.path, record.id):
            raise InvalidError("it is not the document that was asked for")
    return record


def fetch_head(network: Network, remote: Remote) -> bytes:
    with asking_about(network, remote) as route:
        reply = route.call(wire.Prove(remote.id, ()), wire.Proved, network.config.peer_timeout_seconds).reply()
        route.accept_head(reply.head)
    return reply.head


class Browser:
    """Lists a friend's store as `kith.store.content.documents.under` lists one's own, keeping the last page.

    If `shallow`, it gives only the first document of each subfolder, so that stepping over one costs no round trip.
    """

    def __init__(self, network: Network, remote: Remote, shallow: bool) -> None:
        self._network, self._remote, self._shallow = network, remote, shallow
        self._route: Route | None = None
        self._page: list[DocumentRecord] = []

    def __call__(self, folder: str, after: str, count: int) -> list[DocumentRecord]:
        network, remote = self._network, self._remote
        self._page = [record for record in self._page if record.path > after]
        if not self._page:
            low, high = folder_range(folder)
            with asking_about(network, remote, self._route) as route:
                self._route = route
                asked = wire.Browse(remote.id, folder, after, self._shallow)
                reply = route.call(asked, wire.Browsed, network.config.peer_timeout_seconds).reply()
                head = route.accept_head(reply.head)
                self._page = sorted(
                    (verified_document(head, each) for each in reply.documents), key=lambda each: each.path
                )
                if not all(max(low, after) < record.path < high for record in self._page):
                    raise InvalidError("it lists other documents than were asked for")
        return self._page[:count]
