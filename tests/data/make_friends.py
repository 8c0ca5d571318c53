"""Makes two friends' homes, a citation and an unused ticket. Run it with the release that later ones must read:

python -m tests.data.make_friends tests/data/friends-0.1.tar.xz
"""

import json
import sys
import tempfile
from pathlib import Path
from unittest import mock

from tests.data.packing import NOWHERE, pack
from tests.homes import Home, write_files

A_CENTURY_ON_NS = 4_900_000_000 * 10**9


def make_friends(root, archive):
    """The keys in it are used nowhere else."""
    alice, bob = Home(root / "alice", "alice").host(), Home(root / "bob", "bob")
    alice.node.add(write_files(root / "docs", {"tea.html": "<p>Steep it for three minutes.</p>"}), store="notes")
    alice.introduce("notes", bob, mirror=True, depth=1)
    (root / "citation.json").write_text(json.dumps(bob.json("search", "steep", "--peers")))
    port = alice.hosting.addresses
    alice.stop()
    alice.host(listen=tuple(port), announce=(NOWHERE,))
    bob.node.search("steep", peers=True)  # brings the new contact
    with mock.patch("time.time_ns", return_value=A_CENTURY_ON_NS):  # or the ticket would lapse in a week
        (root / "ticket.txt").write_text(alice.node.share(["notes"], "carol").ticket)
    for home in (alice, bob):
        home.close()
    pack(root, ("alice", "bob", "citation.json", "ticket.txt"), archive)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make_friends(Path(scratch), sys.argv[1])
