"""Search as you type over HTTP, at 100,000 chunks; and a warm search and a cold command there, beside the rivals."""

import http.client
import json

from tests.bench import corpus, mixed, rivals
from tests.bench.measuring import in_turn
from tests.bench.rivals import TIMED
from tests.homes import Home


def keystrokes(queries):
    """Each query as it is typed, from its second character on."""
    return [text[:end] for text in queries for end in range(2, len(text) + 1)]


def as_you_type(root, queries):
    """With what the web page asks for, on one connection. Each query is typed once."""
    home = Home(root / "kith", model="default").serve()
    try:
        connection = http.client.HTTPConnection(home.url.removeprefix("http://"))
        headers = {"Authorization": f"Bearer {home.node.token()}", "Content-Type": "application/json"}

        def ask(text):
            connection.request(
                "POST", "/v1/search", json.dumps({"query": text, "excerpts": True, "proofs": True}), headers
            )
            response = connection.getresponse()
            assert response.read()
            assert response.status == 200

        short = [text for text in queries if len(text) <= 40]
        in_turn({"": ask}, keystrokes(short[:10]))
        typed = keystrokes(short[10:])[: 3 * TIMED]
        median, p95 = in_turn({"": ask}, typed)[""]
        print(
            f"as you type over HTTP, {len(typed)} keystrokes: median {median:.1f} ms, p95 {p95:.1f} ms   (p95 25 at 100k)"
        )
    finally:
        home.close()


def main(data, work):
    root, queries = mixed.built(data, work, 1), corpus.fresh_queries(data, work)
    rivals.warm_search(work, "100k", root, queries)
    as_you_type(root, queries[::-1])
    rivals.command_line(work, "100k", root, queries[-9:])
