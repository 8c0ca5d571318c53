"""The Python API: one method for each operation. Every front calls these and adds no logic of its own."""

from kith.node.documents import Documents
from kith.node.notes import Notes
from kith.node.searching import Searching
from kith.node.status import Reporting
from kith.node.upkeep import Upkeep


class Node(Searching, Documents, Notes, Reporting, Upkeep):
    """A kith home. Safe to share between threads, and to use beside other processes and the daemon.

    >>> with Node() as node:
    ...     node.search("error handling").citations[0].path

    Every expected failure is a `kith.errors.KithError`.
    """
