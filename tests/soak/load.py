"""Mixed local and peer load on a daemon, to see that it stays flat: python -m tests.soak.load MINUTES (Linux)"""

import contextlib
import os
import random
import re
import socket
import sys
import tempfile
import time
from pathlib import Path

from kith.models.calibration import PAIRS
from kith.peers.addresses import require_address
from tests.homes import Home, write_files

WORDS = " ".join(passage for _, passage in PAIRS).split()


def usage(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    memory, threads = (int(re.search(rf"{name}:\s*(\d+)", status)[1]) for name in ("VmRSS", "Threads"))
    return memory // 1000, threads, len(os.listdir(f"/proc/{pid}/fd"))


def main(root, minutes):
    draw, home, friend = (
        random.Random(0),
        Home(root / "a", "a", model="default"),
        Home(root / "b", "b", model="default"),
    )

    def text(words):
        return " ".join(draw.choices(WORDS, k=words))

    def stranger():
        address = require_address(home.ready["addresses"][0])
        with socket.create_connection((address.host, address.port)) as raw:
            raw.sendall(draw.randbytes(200))

    def search_friend():
        result = friend.node.search(text(4), peers=True, timeout=60)
        assert result.stores[0].state == "ok", result.stores
        assert friend.node.verify(result).verified, result.stores

    def request(*words):
        status, reply = home.http(*words)
        assert status < 300, reply

    work = [
        *[lambda: request("POST", "/v1/search", {"query": text(4)})] * 6,
        *[search_friend] * 4,
        lambda: request("PUT", "/v1/document", {"path": f"/n{draw.randrange(100)}.md", "body": text(60)}),
        lambda: write_files(root / "files", {f"{draw.randrange(300)}.md": text(60)}),
        lambda: request("GET", "/v1/status"),
        lambda: request("POST", "/v1/jobs"),
        lambda: friend.node.sync(embed=False),
        friend.stop,
        stranger,
    ]
    with contextlib.closing(home), contextlib.closing(friend):
        home.node.add(write_files(root / "files", {f"{number}.md": text(60) for number in range(300)}))
        home.serve().introduce("default", friend, mirror=True)
        friend.node.mirror("a/default")
        samples, count = [], 0
        for minute in range(1, minutes + 1):
            until = time.monotonic() + 60
            while time.monotonic() < until:
                draw.choice(work)()
                count += 1
                time.sleep(0.03)
            samples.append(usage(home.daemon.pid))
            print(f"minute {minute}: {count} operations; MB, threads, descriptors: {samples[-1]}", flush=True)
        warm, last = (
            list(map(max, zip(*part, strict=True))) for part in (samples[: max(minutes // 2, 1)], samples[-3:])
        )
        assert last[0] < warm[0] * 1.1, "it grew"
        assert last[1] <= warm[1] + 4, "it grew"
        assert last[2] <= warm[2] + 10, "it grew"
        assert home.stop() == 0
        assert home.node.db_check().ok
        assert not (home.path / "test.log").read_text()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]))
