"""What an origin tells an introducer of those who came through it, and what the introducer makes of that."""

from collections.abc import Sequence

from kith.access.book import TrustBook
from kith.access.book.held import Remote
from kith.access.share_paths import Access, access_of
from kith.errors import RefusedError
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError


def report(book: TrustBook, caller: bytes, request: wire.Review) -> wire.Reviewed:
    """Only the caller's own branch of the tree."""
    with book.reading():
        readers = book.issued.readers(request.store)
        if not any(access.holder == caller for access in readers):
            raise RefusedError
        below = [access for access in readers if _came_through(access, caller)]
        standing = {id for access in below for id in access.invites}
        spent = (id for id in request.invites if book.issued.is_ended(id) or book.issued.answers_to(id))
        over = tuple(id for id in spent if id not in standing)
    return wire.Reviewed(tuple(access.links for access in below[: wire.MOST_REVIEWED]), over)


def take_review(book: TrustBook, own_key: bytes, remote: Remote, asked: Sequence[bytes], reply: wire.Reviewed) -> None:
    below = [access_of(links) for links in reply.share_paths]
    if not all(access.first_invite.store == remote.id and _came_through(access, own_key) for access in below):
        raise InvalidError("it named readers who did not come through this node")
    with book.writing():
        book.issued.end_ids(set(reply.over).intersection(asked), remote.id)
        book.introduced.replace(remote.id, below)
        for access in below:
            if label := book.issued.label_of(access.invites[-1]):
                book.people.meet(access.holder, access.last.grant.holder_name, label)


def _came_through(access: Access, key: bytes) -> bool:
    return any(hop.invite.issuer == key for hop in access.hops[1:])
