"""An origin's side: which files it offers, and where their bytes are."""

import contextlib

from kith.access import rules
from kith.access.book import TrustBook
from kith.errors import NotFoundError
from kith.ingest.sources.originals import on_disk, sign_files
from kith.peers.network import Network
from kith.peers.server.derived import parent_of
from kith.store.content import documents, originals
from kith.store.store import Store
from kith.store.writing.derived import Selection, members
from kith.support.progress import Progress
from kith_protocol.manifest import store_id
from kith_protocol.originals import File, file_of


def offers_originals(book: TrustBook, store: bytes) -> bool:
    """Whether anyone may fetch a store's files, or holds a ticket that would let them."""
    with book.reading():
        unused = [each.invite for each in book.issued.invitations(store) if not each.redeemed]
        invited = any(each.rights.originals and rules.may_be_redeemed(each) for each in unused)
        return invited or rules.may_fetch_originals(book.issued.readers(store))


def sign_offered(network: Network, store: Store, progress: Progress) -> None:
    """Sign the digests that are still missing, of a store or those of its parts that are shared with originals."""
    book, id = network.book, store_id(network.identity.key, store.polled_state().nonce)
    selections = [
        Selection(part.folder, part.tag) for part in book.shared_parts.of(id) if offers_originals(book, part.id)
    ]
    whole = offers_originals(book, id)
    if not whole and not selections:
        return
    with store.read() as snapshot:
        lacking = originals.lacking(snapshot)
        if not whole:
            inside = {each.number for selection in selections for each in members(snapshot, selection).values()}
            lacking = [number for number in lacking if number in inside]
    sign_files(store, network.identity, lacking, progress)


def locations_of(network: Network, store: Store, id: bytes, file: File) -> list[bytes]:
    """Where a file that one of this node's stores or parts names was, when it was indexed."""
    with store.read() as snapshot:
        holders = [each.record.id for each in originals.holders(snapshot, file)]
    part = network.book.shared_parts.with_id(id)
    found = []
    if source := parent_of(network, part) if part else store:
        with source.read() as snapshot:
            for stored in filter(None, (documents.with_id(snapshot, each) for each in holders)):
                if file_of(stored.record) == file:
                    with contextlib.suppress(NotFoundError):
                        found.append(on_disk(snapshot, stored).location)
    return found
