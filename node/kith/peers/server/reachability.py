"""Dials this node at each address that it gives to friends, as one of them would."""

from concurrent.futures import Future

from kith.peers.network import Network
from kith_protocol.keys import verified
from kith_protocol.messages import Hello, write_message
from kith_protocol.tickets import Contact

_SECONDS = 3


def probe(network: Network) -> dict[str, str]:
    """For each address, why it failed; empty if it answered."""
    from kith.peers.transport.bridge import Transport

    contact, identity = network.contact(), network.identity
    # A transport for each, or the first connection would answer for all.
    transports = {address: Transport(identity.seed) for address in verified(contact, Contact).addresses}
    try:
        hello = write_message(Hello(contact))
        calls = {
            address: each.request(identity.key, [address], hello, _SECONDS) for address, each in transports.items()
        }
        return {address: _fault(call) for address, call in calls.items()}
    finally:
        for each in transports.values():
            each.close()


def _fault(call: "Future[bytes]") -> str:
    try:
        call.result()
    except TimeoutError:
        return "it timed out"
    except ConnectionError as error:
        return str(error)
    return ""
