"""Kills an origin or its keeper in mid-push, and checks that nothing is lost: python -m tests.soak.pushes KILLS [SEED]"""

import contextlib
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.homes import Home
from tests.peers.keeping import lease


class Soak:
    def __init__(self, root, seed, notes):
        self.draw, self.notes, self.round = random.Random(seed), notes, 0
        self.origin, self.reader = Home(root / "origin", "origin"), Home(root / "reader", "reader")
        self.keeper = Home(root / "keeper", "keeper").serve()
        self.origin.node.put("/first.md", "round 0", store="notes")
        lease(self.origin, self.keeper)
        self.origin.introduce("notes", self.reader)
        self.window = 0.05  # how long a push is thought to take, in seconds

    def close(self):
        for home in (self.origin, self.reader, self.keeper):
            home.close()

    def kill(self, side):
        """Returns whether the kill came while the keeper had part of the push, and had not yet finished with it."""
        before = self.origin.node.manifest("notes").root
        self.edit()
        after = self.origin.node.manifest("notes").root
        push = self.origin.start("sync", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while not self.is_staging() and push.poll() is None:
            time.sleep(0.001)
        time.sleep(self.draw.uniform(0, self.window))
        cut = self.is_staging()
        self.window *= 1.2 if cut else 0.6  # so that kills fall all over a push, on a machine of any speed
        if side == "keeper":
            self.keeper.stop(kill=True)
        push.kill()
        push.wait()
        if side == "keeper":
            self.keeper.serve()
        self.check_served((before, after))
        (report,) = self.origin.node.sync().pushed
        assert not report.error, report.error
        self.check_served((after,))
        return cut

    def edit(self):
        self.round += 1
        held = [each.path for each in self.origin.node.list_documents(store="notes").entries]
        for path in self.draw.sample(held, min(3, len(held) - 1)):
            self.origin.node.delete(path, store="notes")
        lines = (
            b'{"path": "/%d.md", "body": "%b"}' % (number, b"round %d note %d " % (self.round, number) * 300)
            for number in self.draw.sample(range(2 * self.notes), self.notes)
        )
        self.origin.node.load(lines, store="notes", yes=True)

    def is_staging(self):
        return any(self.keeper.path.glob("kept/*.part"))

    def check_served(self, roots):
        """The keeper answers with a whole state of the store, which both sides' checks pass."""
        assert self.reader.node.manifest("origin/notes").root in roots
        for home in (self.origin, self.keeper):
            result = home.node.db_check()
            assert result.ok, [(each.name, each.problems) for each in result.databases]


def soak(root, kills, seed, notes=200):
    """Counts the kills that cut a push off, by side."""
    with contextlib.closing(Soak(Path(root), seed, notes)) as running:
        done = Counter()
        while done.total() < kills:
            side = min(("origin", "keeper"), key=lambda side: done[side])
            done[side] += running.kill(side)
        return done


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(dict(soak(scratch, int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)), "and nothing was lost")
