"""Tells the faults of peers and networks, which are expected, from kith's own, which are logged as such."""

import errno
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import trio
from libp2p.exceptions import BaseLibp2pError

from kith_protocol.keys import node_id

log = logging.getLogger("kith.transport")

NETWORK_FAULTS = (OSError, BaseLibp2pError, trio.TooSlowError, trio.BrokenResourceError, trio.ClosedResourceError)
_HANG_UPS = (errno.EPIPE, errno.ECONNRESET, errno.ECONNABORTED)
# On Windows, `os.strerror` calls every error of a socket unknown.
_WORDS = {
    errno.ECONNREFUSED: "connection refused",
    errno.ENETUNREACH: "network is unreachable",
    errno.EHOSTUNREACH: "no route to host",
}


class LinkError(ConnectionError):
    """Its message is kith's own, and is fit to show: it never quotes the peer."""


@contextmanager
def contained(work: str) -> Iterator[None]:
    """No error in one task may stop the node. `work` names the task in the log."""
    try:
        yield
    except* NETWORK_FAULTS as faults:
        log.debug("%s ended: %s", work, describe(faults.exceptions[0]))
    except* Exception:
        log.exception("%s failed, through a fault in kith", work)


def describe(error: BaseException) -> str:
    """A network fault in plain words. A library's message is never used, since it may hold what a peer sent."""
    if isinstance(error, BaseExceptionGroup):
        return describe(error.exceptions[0])
    if isinstance(error, LinkError):
        return str(error)
    if isinstance(error, trio.TooSlowError | TimeoutError):
        return "it did not answer in time"
    if isinstance(error, socket.gaierror):
        return "its host name is not known"
    if isinstance(error, OSError) and error.errno is None and error.__cause__:
        return describe(error.__cause__)  # trio wraps the errors of the sockets that it tried
    if isinstance(error, OSError) and error.errno and error.errno not in _HANG_UPS:
        return f"nothing answers at its address ({_WORDS.get(error.errno) or os.strerror(error.errno).lower()})"
    return "it hung up"


def short_id(key: bytes) -> str:
    """How the log names a peer: the end of its id, since every id begins alike."""
    return f"peer {node_id(key)[-8:]}" if key else "a caller"
