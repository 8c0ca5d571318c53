"""Kills commands at random moments, and checks that nothing is lost: python -m tests.soak.kills KILLS [SEED]"""

import contextlib
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from kith.store import schema
from tests.homes import Home, write_files

# A kith with a second format, which takes a while to reach.
NEWER_KITH = """
import sys
from kith.fronts.cli import main
from kith.store import schema
from kith.store.sqlite.migrations import Migration
up = "CREATE TABLE extra AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 400000) SELECT i FROM n"
schema.MIGRATIONS.append(Migration(up, "DROP TABLE extra"))
main()
"""
WRITER = """
import sys, kith
with kith.Node() as node:
    for number in range(60):
        node.put(f"/{number % 7}.md", f"{sys.argv[1]} {number} " * 300)
        print(number, flush=True)
"""
KINDS = ("index", "put", "sync", "sync origin", "join", "migrate")


class Soak:
    def __init__(self, root, seed):
        self.root, self.draw, self.round = Path(root), random.Random(seed), 0
        self.origin = Home(self.root / "origin", "origin", model="default").serve()
        self.home = Home(self.root / "home", "home")
        self.origin.node.add_store("notes", model="none")
        self.origin.introduce("notes", self.home, mirror=True)
        self.home.node.mirror("origin/notes")
        self.home.node.add_store("files", model="default")
        self.home.node.add(write_files(self.root / "files", {"a.md": "x"}), store="files")
        self.seconds = {}

    def close(self):
        self.origin.close()
        self.home.close()

    def kill(self, kind):
        """Returns whether the kill came before the command was done. The first run of each kind only times it."""
        self.round += 1
        start, finish = getattr(self, kind.split()[0])()
        began, process = time.monotonic(), start()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(self.draw.uniform(0.3, 1) * self.seconds[kind] if kind in self.seconds else None)
        if not (cut := process.poll() is None):
            self.seconds[kind] = time.monotonic() - began
        if kind == "sync origin":
            self.origin.stop(kill=True)
            process.wait()
            self.origin.serve()
        process.kill()
        output = process.communicate()[0]
        assert cut or process.returncode == 0
        finish(output)
        self.check()
        return cut

    def check(self):
        for home in (self.home, self.origin):
            result = home.node.db_check()
            assert result.ok, [(each.name, each.problems) for each in result.databases]

    def command(self, *words, home=None):
        return lambda: (home or self.home).start(*words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def script(self, *words):
        return subprocess.Popen([sys.executable, "-c", *words], env=self.home.environment, stdout=subprocess.PIPE)

    def index(self):
        folder = self.root / "files"
        for file in self.draw.sample(sorted(folder.iterdir()), len(list(folder.iterdir())) // 3):
            file.unlink()
        write_files(
            folder,
            {f"{self.draw.randrange(300)}.md": f"# Round {self.round}\n\nfile {number}" for number in range(150)},
        )

        def finish(output):
            self.check()
            self.home.node.index()
            assert {path.name: path.read_text() for path in folder.iterdir()} == {
                entry.path[7:]: self.home.node.get(entry.id, store="files").text
                for entry in self.home.node.list_documents("/files", store="files").entries
            }
            assert next(each for each in self.home.node.list_stores().stores if each.name == "files").embedded == 1

        return self.command("index"), finish

    def put(self):
        def finish(output):
            for number in map(int, output.split()):
                kept = self.home.node.versions(f"/{number % 7}.md").versions[-10:]
                assert any(
                    self.home.node.get(f"/{number % 7}.md", version=each.version).text.startswith(
                        f"{self.round} {number} "
                    )
                    for each in kept
                )
            self.home.node.put("/after.md", "x")
            self.home.node.delete("/", recursive=True)

        return lambda: self.script(WRITER, str(self.round)), finish

    def sync(self):
        lines = (
            b'{"path": "/%d.md", "body": "%b"}' % (number, b"round %d " % self.round * 400)
            for number in self.draw.sample(range(500), 400)
        )
        self.origin.node.load(lines, store="notes", yes=True)
        before, after = self.home.node.manifest("origin/notes").root, self.origin.node.manifest("notes").root

        def finish(output):
            self.check()
            assert self.home.node.manifest("origin/notes").root in (before, after)
            self.home.node.sync("origin/notes")
            assert self.home.node.manifest("origin/notes").root == after

        return self.command("sync"), finish

    def join(self):
        newcomer = Home(self.root / f"new{self.round}")
        ticket = self.origin.node.share(["notes"], f"new{self.round}").ticket

        def finish(output):
            with contextlib.closing(newcomer):
                assert newcomer.node.db_check().ok
                assert newcomer.node.join(ticket).stores[0].state == "joined"
                assert newcomer.node.search("round", peers=True).stores[0].state == "ok"

        return self.command("join", ticket, home=newcomer), finish

    def migrate(self):
        self.home.stop()

        def finish(output):
            for words in (["migrate"], ["check"]):
                assert self.script(NEWER_KITH, "db", *words).wait() == 0
            assert {each.format for each in self.home.node.db_status().databases if each.name != "node"} == {
                len(schema.MIGRATIONS) + 1
            }
            assert self.home.node.db_downgrade().ok

        return lambda: self.script(NEWER_KITH, "db", "migrate"), finish


def soak(root, kills, seed, kinds=KINDS):
    """Counts the kills that cut a command off."""
    with contextlib.closing(Soak(root, seed)) as running:
        done = Counter()
        while done.total() < kills:
            kind = min(kinds, key=lambda kind: done[kind])
            done[kind] += running.kill(kind)
        return done


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(dict(soak(scratch, int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)), "and nothing was lost")
