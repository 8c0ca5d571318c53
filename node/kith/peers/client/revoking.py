"""Ends access to a store that is being removed."""

from kith.access import revoking
from kith.peers.network import Network


def unshare_by_name(network: Network, store: str) -> None:
    revoking.unshare_by_name(network.book, network.identity.key, store)
