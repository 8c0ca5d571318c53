"""What a keeper buys and costs. Every node that answers is a process of its own, on loopback.

KITH_BENCH_SCALE=0.1 runs a small version, only to see that it works.
"""

import contextlib
import os
import random
import signal
import statistics
import tempfile
import time
from pathlib import Path

from tests.bench.measuring import milliseconds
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
    draw = random.Random(0)
    for measure in (coverage, latency, idling):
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
    rounds, whole, stores = scaled(100), {with_keeper: 0, without: 0}, {with_keeper: 0, without: 0}
    for _ in range(rounds):
        for origin in origins:
            origin.daemon.send_signal(signal.SIGCONT if draw.random() < 1 / 3 else signal.SIGSTOP)
        for reader in whole:
            answered = [each.state == "ok" for each in reader.node.search("tea", peers=True).stores]
            whole[reader] += all(answered)
            stores[reader] += sum(answered) / len(answered)
    setting = f"{len(origins)} origins, {rounds} searches"
    row(f"searches that cover every store, with a keeper ({setting})", f"{whole[with_keeper] / rounds:.0%}", "99%")
    row("the same, without", f"{whole[without] / rounds:.0%}", "none")
    row(
        "stores that answer, with and without", " and ".join(f"{each / rounds:.0%}" for each in stores.values()), "none"
    )


def latency(home, draw):
    """By the command line, where nothing but the trust book is remembered; and in a process that stays up."""
    keeper, origin, reader = home("keeper").serve(), home("origin").serve(), home("reader")
    fill(origin, "notes", scaled(1000), draw)
    lease(origin, keeper)
    origin.introduce("notes", reader)
    wait_for(lambda: keeper.node.keeper_list().kept[0].readers)

    def by_command():
        assert reader.json("search", "--peers", f"tea {draw.choice(WORDS)}")["citations"]

    def in_process():
        assert reader.node.search(f"tea {draw.choice(WORDS)}", peers=True).citations

    for search, count in ((by_command, scaled(5)), (in_process, scaled(60))):

        def median(search=search, count=count):
            return statistics.median(milliseconds(search) for _ in range(count))

        for state in ("frozen", "stopped"):
            while reader.node.search("tea", peers=True).citations[0].provenance.served != "live":
                time.sleep(0.05)
            awake = median()
            origin.daemon.send_signal(signal.SIGSTOP) if state == "frozen" else origin.stop()
            first, repeated = milliseconds(search), median()
            name = f"{search.__name__.replace('_', ' ')}, origin {state} (awake: {awake:.0f} ms)"
            row(f"{name}, first search", f"{(first - awake) / 1000:+.2f} s", "at most +0.5 s")
            row(f"{name}, repeated", f"{repeated / awake:.2f}×", "at most 1.5×")
            origin.daemon.send_signal(signal.SIGCONT) if state == "frozen" else origin.serve()


def idling(home, draw):
    """Each store has been searched once, and one origin's daemon goes on polling."""
    keeper, origin, reader = home("keeper", model="default").serve(), home("origin"), home("reader")
    names = [f"store{number}" for number in range(scaled(50))]
    for name in names:
        fill(origin, name, scaled(100), draw)
    origin.node.keeper_add(keeper.node.keeper_invite("origin").ticket, names)
    ticket = origin.node.share(names, "reader").ticket
    reader.node.join(ticket)
    assert all(each.state == "ok" for each in reader.node.search("tea", peers=True, timeout=30).stores)
    origin.serve()
    wait_for(lambda: len(origin.node.grants().stores[-1].readers) == 1 and origin.node.list_peers().peers[-1].reads)
    time.sleep(scaled(8))
    process, seconds = Path(f"/proc/{keeper.daemon.pid}"), scaled(20)

    def cpu_seconds():
        return sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:13])) / os.sysconf(
            "SC_CLK_TCK"
        )

    before = cpu_seconds()
    time.sleep(seconds)
    resident = int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    row(f"a keeper of {len(names)} stores, idle: memory", f"{resident / 1e6:.0f} MB", "under 300 MB")
    row("its share of a core", f"{(cpu_seconds() - before) / seconds:.2%}", "under 1%")
    row("a model is loaded", str("onnxruntime" in (process / "maps").read_text()), "False")
