"""What a search costs while its origin sleeps, and what an idle keeper costs."""

import os
import signal
import statistics
import time
from pathlib import Path

from tests.bench.keepers import WORDS, fill, measure_each, row, scaled
from tests.bench.measuring import milliseconds
from tests.homes import wait_for
from tests.peers.keeping import lease


def main(data, work):
    measure_each(work, latency, idling)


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
