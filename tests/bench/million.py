"""Search of 1,000,000 chunks, of which nine in ten are made up."""

import sys

from tests.bench import corpus, keystrokes, mixed, rivals
from tests.bench.measuring import run


def main(data, work):
    root, queries = mixed.built(data, work, 10), corpus.fresh_queries(data, work)
    rivals.warm_search(work, "1M", root, queries)
    keystrokes.as_you_type(root, queries[::-1])
    rivals.command_line(work, "1M", root, queries[-5:])
    script = "import sys, kith\nwith kith.Node() as node:\n for text in sys.argv[1:]: node.search(text)"
    peak = run(sys.executable, "-c", script, *queries[-300:], home=root / "kith")[1]
    print(f"peak memory over 300 searches: {peak:.0f} MB")
