import json
import os
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import numpy as np

KITH = str(Path(sys.executable).with_name("kith"))


def milliseconds(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - began) * 1000


def in_turn(sides, inputs, block=25):
    """The median and 95th percentile of each side, in ms. Sides take turns, so that noise falls on all alike."""
    times = {name: [] for name in sides}
    for at in range(0, len(inputs), block):
        for name, work in sides.items():
            times[name] += [milliseconds(work, each) for each in inputs[at : at + block]]
    return {name: np.percentile(each, [50, 95]).tolist() for name, each in times.items()}


def run(*command, home=None):
    """A process's seconds, and the peak memory in MB of it or of any child."""
    environment = os.environ | ({"KITH_HOME": str(home)} if home else {})
    # Through a small parent, since a child's peak starts at the size of the process that forked it.
    parent = (
        "import resource, subprocess, sys, time; t = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - t, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)"
    )
    seconds, peak = subprocess.check_output([sys.executable, "-c", parent, *map(str, command)], env=environment).split()
    return float(seconds), float(peak)


def megabytes(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


def warm(*folders):
    """Read their files, so that the system has them in memory."""
    for path in (path for folder in folders for path in Path(folder).rglob("*") if path.is_file()):
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass


def rfcs(data, work):
    if not (work / "rust-rfcs").exists():
        with tarfile.open(data / "rust-rfcs.tar.xz") as archive:
            archive.extractall(work, filter="data")
    return work / "rust-rfcs"


def compare(work, name, ours, theirs, unit):
    """Print one row, and keep it for the chart."""
    print(f"{name:52} kith {ours:9.3f}  baseline {theirs:9.3f} {unit:3} {ours / theirs:6.3f}×", flush=True)
    file = work / "results.json"
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | {name: [ours, theirs, unit]}))
