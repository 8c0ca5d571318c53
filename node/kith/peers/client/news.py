"""Asks a friend's store what is new in it. The request holds the time of the last look, and never a query."""

from msgspec import Struct

from kith.peers.client.routing import Route
from kith_protocol import messages as wire
from kith_protocol.codec import decode
from kith_protocol.errors import InvalidError
from kith_protocol.manifest import DocumentRecord, Head
from kith_protocol.news import Since
from kith_protocol.proofs import verified_document


class Arrived(Struct, frozen=True):
    encoded: bytes  # its record, verified; most are never shown, and so never decoded
    added: bool
    at: int
    tier: int

    @property
    def record(self) -> DocumentRecord:
        return decode(self.encoded, DocumentRecord)


class StoreNews(Struct, frozen=True):
    head: Head
    items: list[Arrived]
    total: int


def ask_news(route: Route, since: Since, limit: int, seconds: float) -> StoreNews:
    asked = wire.News(route.remote.id, since, min(limit, wire.MOST_HITS))
    reply = route.call(asked, wire.NewsItems, seconds).reply()
    head = route.accept_head(reply.head)
    items = [Arrived(each.document.record, each.added, each.at, each.tier) for each in reply.items]
    if (
        len({verified_document(head, each.document).id for each in reply.items}) < len(items)
        or len(items) > asked.limit
    ):
        raise InvalidError("it listed other documents than were asked for")
    return StoreNews(head, items, min(max(reply.total, len(items)), head.size))
