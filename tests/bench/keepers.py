"""How many searches a keeper saves. Every node that answers is a process of its own, on loopback.

KITH_BENCH_SCALE=0.1 runs a small version, only to see that it works.
"""

import contextlib
import os
import random
import signal
import tempfile
from pathlib import Path

from tests.homes import Home, wait_for
from tests.peers.keeping import lease

SCALE = float(os.environ.get("KITH_BENCH_SCALE", 1))
WORDS = [f"w{number}" for number in range(3000)]


def scaled(number):
    return max(round(number * SCALE), 2)


def fill(home, store, notes, draw):
    bodies = (" ".join(["tea", *draw.choices(WORDS, k=150)]).encode() for _ in range(notes))
    home.node.load((b'{"path": "/%d.md", "body": "%b"}' % each for each in enumerate(bodies)), store=store)


def row(name, figure, target):
    print(f"{name:66} {figure:>22}   target: {target}", flush=True)


def main(data, work):
    measure_each(work, coverage)


def measure_each(work, *measures):
    """Each is given a maker of homes, which are closed after it, and a seeded source of randomness."""
    draw = random.Random(0)
    for measure in measures:
        with tempfile.TemporaryDirectory(dir=work) as scratch, contextlib.ExitStack() as stack:

            def home(name, scratch=scratch, stack=stack, **options):
                return stack.enter_context(contextlib.closing(Home(Path(scratch, name), name, **options)))

            measure(home, draw)


def coverage(home, draw):
    """In each round, each origin is frozen with a chance of two in three, as a shut laptop is."""
    keeper, with_keeper, without = home("keeper").serve(), home("with"), home("without", settings="use_keepers = false")
    origins = [home(f"origin{number}").serve() for number in range(scaled(8))]
    for origin in origins:
        fill(origin, "notes", 20, draw)
        lease(origin, keeper)
        for reader in (with_keeper, without):
            origin.introduce("notes", reader)
    wait_for(lambda: all(each.readers == 2 for each in keeper.node.keeper_list().kept))
    for name, reader, rounds, target in (("a", with_keeper, scaled(100), "99%"), ("no", without, scaled(20), "none")):
        shares = []
        for _ in range(rounds):
            for origin in origins:
                origin.daemon.send_signal(signal.SIGCONT if draw.random() < 1 / 3 else signal.SIGSTOP)
            reports = reader.node.search("tea", peers=True).stores
            shares.append(sum(each.state == "ok" for each in reports) / len(reports))
        setting = f"with {name} keeper ({len(origins)} origins, {rounds} searches)"
        row(f"searches that cover every store, {setting}", f"{shares.count(1) / rounds:.0%}", target)
        row("stores that answer, on average", f"{sum(shares) / rounds:.0%}", "none")
