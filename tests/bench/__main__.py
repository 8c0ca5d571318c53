"""Runs the benchmarks, or those named: python -m tests.bench DATA WORK [PART…]. See docs/performance.md."""

import compileall
import importlib
import sys
from pathlib import Path

import kith
import kith_protocol

PARTS = (
    "ranking",
    "finding",
    "finding_peers",
    "keystrokes",
    "filters",
    "indexing",
    "early",
    "ocr",
    "photos",
    "keywords",
    "watching",
    "speed",
    "million",
    "household",
    "asking",
    "agents",
    "peers",
    "keepers",
    "keeper_costs",
    "sharing",
    "formats",
    "phrases",
    "page",
    "chart",
)

data, work = (Path(each).resolve() for each in sys.argv[1:3])
work.mkdir(parents=True, exist_ok=True)
for package in (kith, kith_protocol):  # as an installed package is
    compileall.compile_dir(package.__path__[0], quiet=1)
for part in sys.argv[3:] or PARTS:
    print(f"\n== {part}", flush=True)
    importlib.import_module(f"tests.bench.{part}").main(data, work)
