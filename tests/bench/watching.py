"""What keeping up costs: a daemon beside files that keep changing, many copies of a file, and a search's own look.

Reads /proc, so it runs on Linux only.
"""

import os
import random
import shutil
import time
from pathlib import Path
from unittest import mock

from tests.bench.measuring import in_turn
from tests.homes import Home, wait_for, write_files


def spent(pid):
    """A process's CPU seconds with those of its ended children, and the MB that it has written."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    written = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())["wchar"]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(written) / 1e6


def settle(pid):
    """Until the daemon has finished its first pass."""
    while True:
        before = spent(pid)[0]
        time.sleep(2)
        if spent(pid)[0] - before < 0.1:
            return


def while_changing(home, change, times, pause):
    """The daemon's share of a core, and the MB that it writes."""
    pid = home.serve().daemon.pid
    settle(pid)
    (seconds, written), began = spent(pid), time.monotonic()
    for step in range(times):
        change(step)
        time.sleep(pause)
    return (spent(pid)[0] - seconds) / (time.monotonic() - began), spent(pid)[1] - written


def fresh(work, name, **options):
    shutil.rmtree(work / name, ignore_errors=True)
    return Home(work / name / "home", **options), work / name / "docs"


def append(file, line):
    with open(file, "a") as opened:
        opened.write(line)


def idle(work, files, seconds):
    """The tree and its index are made once and kept."""
    home, folder = Home(work / f"idle-{files}" / "home"), work / f"idle-{files}" / "docs"
    if not folder.exists():
        write_files(folder, {f"{n // 100}/{n}.txt": f"file {n}" for n in range(files)} | {".gitignore": "*.log"})
        write_files(folder, {f"node_modules/{n}/index.js": "" for n in range(files // 100)})
    home.node.add(folder)
    noisy = [folder / "0/a.log", folder / "1/b.log", folder / "node_modules/0/index.js"]
    share, _ = while_changing(home, lambda step: [append(file, "x") for file in noisy], seconds * 10, 0.1)
    home.close()
    print(f"{files:,} files, ignored ones changing: {share:.1%} of a core (target: idle, under 2%)")


def growing(work, size, seconds):
    home, folder = fresh(work, "growing")
    rng = random.Random(0)

    def line(word="request"):
        return f"2026-03-01 12:00:{rng.randrange(60):02} INFO {word} {rng.getrandbits(32):x} took {rng.randrange(999)} ms\n"

    home.node.add(write_files(folder, {"app.log": "".join(line() for _ in range(int(size * 1e6 / 55)))}))
    share, written = while_changing(home, lambda step: append(folder / "app.log", line(f"step{step}")), seconds, 1)
    store = home.node.parts.catalogue.require("default")
    wait_for(
        lambda: (
            store.state().chunks
            and home.node.list_documents("/docs").entries[0].size == (folder / "app.log").stat().st_size
        )
    )
    home.close()
    print(
        f"A {size} MB log gains a line a second: {share:.1%} of a core, {written:.1f} MB written in {seconds} s (target: the size of the change)"
    )


def copies(work, count):
    costs = []
    for each in (count // 4, count):
        home, folder = fresh(work, "copies", model="default")
        home.node.put("/first.md", "So that the store has a vector.")
        write_files(folder, {f"{n // 500}/{n}.txt": "The same text." for n in range(each)})
        began = time.process_time()
        home.node.add(folder, embed=False)
        costs.append((time.process_time() - began) / each * 1000)
        home.close()
    print(
        f"Identical files: {costs[0]:.2f} CPU ms each of {count // 4:,}, {costs[1]:.2f} of {count:,} (target: the same)"
    )


def looking(work, files):
    home, folder = fresh(work, "looking")
    home.node.add(write_files(folder, {f"{n // 50}/{n}.md": f"note {n} about gardens" for n in range(files)}))

    def first(query):
        home.node.parts.looks = type(home.node.parts.looks)()
        home.node.search(query)

    def unchecked(query):
        with mock.patch("kith.api.searching.search_afresh", lambda parts, stores, embed, run: run()):
            home.node.search(query)

    times = in_turn(
        {"first": first, "next": home.node.search, "unchecked": unchecked}, [f"note {n}" for n in range(50)]
    )
    home.close()
    print(
        f"A search of {files:,} files, median ms:", ", ".join(f"{name} {each[0]:.1f}" for name, each in times.items())
    )


def main(data, work, scale=1):
    idle(work, int(200_000 * scale), 10)
    growing(work, 5, 20)
    copies(work, int(40_000 * scale))
    looking(work, int(5000 * scale))
