"""Messages that begin, end and review access to a store."""

from typing import Annotated

from msgspec import Meta

from kith_protocol.codec import Digest
from kith_protocol.grants import SharePath
from kith_protocol.messages.core import Message, SharePaths, Statements
from kith_protocol.tickets import MOST_OFFERS, Offers

MOST_REVIEWED = 200


class Redeem(Message, frozen=True):
    offers: Offers
    contact: bytes


class Redeemed(Message, frozen=True):
    share_paths: SharePaths  # for each offer; empty if refused
    keepers: Statements = ()  # for each granted store that has any


class Withdraw(Message, frozen=True):
    """Ends invites that the sender issued or holds, and all that came of them."""

    invites: Annotated[tuple[bytes, ...], Meta(max_length=MOST_OFFERS)]


class Review(Message, frozen=True):
    """From an introducer to the origin: what has become of these invites?"""

    store: Digest
    invites: Annotated[tuple[Digest, ...], Meta(max_length=MOST_REVIEWED)]


class Reviewed(Message, frozen=True):
    share_paths: Annotated[tuple[SharePath, ...], Meta(max_length=MOST_REVIEWED)]  # of all who read through the asker
    over: Annotated[tuple[Digest, ...], Meta(max_length=MOST_REVIEWED)]  # the invites through which nobody can read
