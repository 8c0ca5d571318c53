"""The Python API: one method for each operation. Every front calls these and adds no logic of its own."""

from kith.api.documents import Documents
from kith.api.notes import Notes
from kith.api.searching import Searching
from kith.api.status import Reporting
from kith.api.upkeep import Upkeep


class Node(Searching, Documents, Notes, Reporting, Upkeep):
    """A kith home. Safe to share between threads, and to use beside other processes and the daemon.

    >>> with Node() as node:
    ...     node.search("error handling").citations[0].path

    Every expected failure is a `kith.errors.KithError`.
    """
