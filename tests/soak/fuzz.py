"""Fuzzes one of kith's parsers with atheris: python -m tests.soak.fuzz frames|tickets|proofs|queries|notes SECONDS

An input that breaks it is saved in tests/data/fuzzed, where a test replays it.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["kith", "kith_protocol"]):
    from tests.soak import targets

target, found = getattr(targets, sys.argv[1]), Path(__file__).parents[1] / "data" / "fuzzed"
found.mkdir(exist_ok=True)
with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(targets.SEEDS[target]):
        Path(corpus, str(number)).write_bytes(seed)
    options = [
        f"-max_total_time={sys.argv[2]}",
        "-timeout=5",
        "-rss_limit_mb=1000",
        f"-artifact_prefix={found}/{sys.argv[1]}-",
    ]
    atheris.Setup([sys.argv[0], corpus, *options], target)
    atheris.Fuzz()
