"""What sharing costs: a folder's first share, a large original, `kith new`, and a friend who sleeps. All on loopback.

KITH_BENCH_SCALE=0.02 runs a small version, only to see that it works.
"""

import contextlib
import hashlib
import json
import random
import shutil
import signal
import statistics
import tempfile
from pathlib import Path

import numpy as np

from kith.errors import UnavailableError
from kith.models.loading import load_card
from kith.store.content import chunks
from kith.store.vector_index import vectors
from tests.bench.keepers import WORDS, fill, row, scaled
from tests.bench.measuring import KITH, milliseconds, run
from tests.homes import Home, states, write_files


def main(data, work):
    draw = random.Random(0)
    for measure in (folder, original, news, sleeper):
        with tempfile.TemporaryDirectory(dir=work) as scratch, contextlib.ExitStack() as stack:

            def home(name, at=Path(scratch), stack=stack, **options):
                return stack.enter_context(contextlib.closing(Home(at / name, name.rstrip("0123456789"), **options)))

            measure(home, draw)


def paragraph(draw):
    return " ".join(draw.choices(WORDS, k=170))


def folder(home, draw):
    """The vectors are random, since copying one costs the same whatever it holds."""
    alice = home("alice", model="default")
    documents = ("\n\n".join(f"# Part {n}\n\n{paragraph(draw)}" for n in range(5)) for _ in range(scaled(1000)))
    files = {f"shared/{number}.md": text for number, text in enumerate(documents)} | {"private.md": "not shared"}
    alice.node.add(write_files(alice.path.with_name("docs"), files), embed=False)
    with alice.node.parts.catalogue.require("default").write() as snapshot:
        card, waiting = load_card(snapshot.state.model), chunks.unembedded(snapshot, 10**6)
        snapshot.state.fingerprint = card.fingerprint
        vectors.add(
            snapshot, waiting, np.random.default_rng(0).integers(-127, 127, (len(waiting), card.dimensions), np.int8)
        )
    seconds, _ = run(KITH, "share", "default:/docs/shared", "--to", "bob", home=alice.path)
    (path,) = (alice.path / "derived").glob("*.db")
    state = alice.node.parts.catalogue.at(path, "shared").state()
    assert state.embedded == state.chunks
    row(
        f"Sharing a folder of {state.chunks:,} embedded chunks, as a command",
        f"{seconds:.2f} s",
        "under 5 s for 10,000",
    )


def peak_megabytes(process):
    return next(int(line.split()[1]) for line in Path(f"/proc/{process.pid}/status").open() if "VmHWM" in line) / 1000


def original(home, draw):
    alice, bob, size = home("alice"), home("bob"), scaled(200) * 1_000_000
    films = write_files(alice.path.with_name("films"), {"small.mp4": b"x"})
    with (films / "large.mp4").open("wb") as file:
        for _ in range(size // 1_000_000):
            file.write(draw.randbytes(1_000_000))
    alice.node.add(films)
    alice.serve().introduce("default", bob, originals=True)

    def kill(stage, done, total):
        if done > total / 10 and alice.daemon:
            alice.stop(signal.SIGKILL)

    with contextlib.suppress(UnavailableError):
        bob.node.original("alice/default:/films/large.mp4", progress=kill)
    assert not alice.daemon
    alice.serve()
    _, least = run(KITH, "get", "alice/default:/films/small.mp4", "--original", home=bob.path)
    idle = peak_megabytes(alice.daemon)
    seconds, peak = run(KITH, "get", "alice/default:/films/large.mp4", "--original", home=bob.path)
    with (films / "large.mp4").open("rb") as file:
        assert (
            bob.node.original("alice/default:/films/large.mp4").sha256
            == hashlib.file_digest(file, "sha256").hexdigest()
        )
    row(
        f"The rest of a {size / 1e6:.0f} MB original, after its origin was killed", f"{seconds:.1f} s, intact", "intact"
    )
    row("  the reader's peak memory, above that for a file of one byte", f"{peak - least:.0f} MB", "bounded")
    row("  the origin's", f"{peak_megabytes(alice.daemon) - idle:.0f} MB", "bounded")


def mirrors(home, draw):
    """One store is mirrored, and each further mirror is a copy of its file: listing them costs the same."""
    origin, reader, count = home("origin").host(), home("reader"), scaled(10_000)
    origin.node.load(
        (
            json.dumps({"path": f"/{n % 7}/{n}.md", "body": " ".join(draw.choices(WORDS, k=12))}).encode()
            for n in range(count)
        ),
        store="s0",
    )
    origin.introduce("s0", reader, mirror=True)
    reader.node.mirror("origin/s0")
    first = reader.node.parts.mirrors.path_of(reader.node.parts.book.held.remote("origin/s0"))
    reader.stop()
    for number in range(1, scaled(20)):
        origin.node.add_store(f"s{number}")
        origin.introduce(f"s{number}", reader, mirror=True)
        reader.node.mirror(f"origin/s{number}")
        copy = reader.node.parts.mirrors.path_of(reader.node.parts.book.held.remote(f"origin/s{number}"))
        reader.stop()
        shutil.copyfile(first, copy)
    return reader


def news(home, draw):
    """Every document is new, which is the most that there can be to choose among."""
    reader = mirrors(home, draw)
    found = reader.node.new(mark=False)
    total = len(found.documents) + sum(found.more.values())
    cold = statistics.median(run(KITH, "new", "--peek", home=reader.path)[0] for _ in range(9))
    warm = statistics.median(milliseconds(reader.node.new, mark=False) for _ in range(9))
    floor = statistics.median(run(KITH, "id", home=reader.path)[0] for _ in range(9))
    row(f"`kith new` over {scaled(20)} mirrors, with {total:,} new documents", f"{cold:.3f} s", "within 0.3 s")
    row("  of which starting up, as for `kith id`", f"{floor:.3f} s", "")
    row("  in a running process", f"{warm / 1000:.3f} s", "within 0.3 s")


def sleeper(home, draw):
    """Two friends and no keeper. One of them is frozen, as a shut laptop is."""
    reader, friends = home("reader"), [home(f"friend{number}").serve() for number in range(2)]
    for number, friend in enumerate(friends):
        fill(friend, "notes", 50, draw)
        reader.node.join(friend.node.share(["notes"], "reader").ticket, name=f"friend{number}")
    ways = {
        "as separate commands": (lambda: run(KITH, "search", "tea", "--peers", home=reader.path)[0], scaled(9)),
        "in a running process": (lambda: milliseconds(reader.node.search, "tea", peers=True) / 1000, scaled(99)),
    }
    for way, (search, times) in ways.items():
        reader.stop()
        assert set(states(reader.node.search("tea", peers=True, timeout=30)).values()) == {"ok"}
        awake = statistics.median(search() for _ in range(times))
        friends[0].daemon.send_signal(signal.SIGSTOP)
        first, repeated = search(), statistics.median(search() for _ in range(times))
        friends[0].daemon.send_signal(signal.SIGCONT)
        row(f"With a friend frozen, {way}: the first search", f"{first - awake:+.2f} s", "at most +0.5 s")
        row(f"  a repeated one, against {awake * 1000:.0f} ms awake", f"{repeated / awake:.2f}×", "at most 1.5×")
