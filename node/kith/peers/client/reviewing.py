"""Finds out from origins what has become of this node's access, and of the tickets that it made for their stores."""

import contextlib

from kith.access import introductions
from kith.peers.calls import PeerError
from kith.peers.client.routing import Route, Routing
from kith.peers.network import Network
from kith_protocol import messages as wire
from kith_protocol.errors import InvalidError


def review_all(network: Network, seconds: float, *, only_introductions: bool = False) -> None:
    """Everyone is dialled at once. Of an origin that does not answer, what was last known stands.

    `only_introductions` is for when it is done in passing: it asks about the stores that this node has passed on,
    and soon gives a sleeper up.
    """
    remotes = [each for each in network.book.held.remotes() if not each.origin.blocked]
    if only_introductions:
        remotes = [each for each in remotes if each.live and network.book.issued.invitations(each.id)]
    for routing in [Routing(network, each, seconds, always=True, hurried=only_introductions) for each in remotes]:
        with contextlib.suppress(PeerError, InvalidError):
            review(network, routing.route(), seconds)


def review(network: Network, route: Route, seconds: float) -> None:
    """A keeper is not asked about introductions: it does not hear of those that the origin has only just granted."""
    remote = route.remote
    if route.located:
        route.accept_grant(route.located.grant)
    invites = tuple(each.invite.id for each in network.book.issued.invitations(remote.id))[-wire.MOST_REVIEWED :]
    if invites and not route.keeper:
        reply = route.call(wire.Review(remote.id, invites), wire.Reviewed, seconds).reply()
        introductions.take_review(network.book, network.identity.key, remote, invites, reply)
