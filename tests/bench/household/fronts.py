"""Times features through each front. Each function gives, for the features that its front has, milliseconds by name."""

import asyncio
import http.client
import itertools
import json
import re
import shlex
import statistics
import time
from urllib.parse import urlencode

from kith.daemon.jobs import Jobs
from kith.fronts.http.routes import routes
from tests.bench.measuring import milliseconds
from tests.fronts.assistant import connected
from tests.page.person import Person

TIMES = 5
ENOUGH_MS = 500  # what has taken this long in all is not done again

_NUMBERS = itertools.count()
# Resolves once the screen that an address names has been painted, with its hits if it is a search.
_VISIT = """(address) => new Promise((done) => {
  const began = performance.now(), main = document.querySelector("main"), old = main.firstElementChild;
  const isReady = () => main.firstElementChild !== old && !document.querySelector(".results:not([data-query])");
  const look = () => requestAnimationFrame(() => isReady() ? setTimeout(() => done(performance.now() - began)) : look());
  location.hash = address;
  look();
})"""


def _numbered(text):
    return re.sub("(?<!@)@(?!@)", str(next(_NUMBERS)), text)


def _arguments(feature):
    return json.loads(_numbered(json.dumps(feature.arguments)))


def _medians(features, measure):
    medians = {}
    for feature in features:
        times = []
        while len(times) < TIMES and sum(times) < ENOUGH_MS:
            times.append(measure(feature))
        medians[feature.name] = statistics.median(times)
    return medians


def in_python(home, features):
    home.node.search("so that the model is loaded")
    return _medians(features, lambda each: milliseconds(getattr(home.node, each.method), **_arguments(each)))


def as_commands(home, features):
    """Each is run once: starting a process takes most of its time, and varies little."""
    return {
        each.name: milliseconds(home.run, *shlex.split(_numbered(each.command))) for each in features if each.command
    }


def as_commands_with_daemon(home, features):
    """Only a search is handed to the daemon."""
    return as_commands(home, [each for each in features if each.method == "search"])


def over_http(home, features):
    table = {each.method.__name__: each for each in routes(home.node, Jobs())}
    connection = http.client.HTTPConnection(home.url.removeprefix("http://"))
    headers = {"Authorization": f"Bearer {home.node.token()}"}

    def request(verb, path, body=None):
        connection.request(verb, path, body, headers)
        response = connection.getresponse()
        reply = json.load(response)
        assert response.status < 300, reply
        return reply

    def call(feature):
        route, arguments = table[feature.method], _arguments(feature)
        path = re.sub(r"\{(\w+)\}", lambda name: arguments.pop(name[1]), route.path)
        if not route.has_body:
            return request(route.verb, f"{path}?{urlencode(arguments)}")
        reply = request(route.verb, path, json.dumps(arguments).encode())
        while route.as_job and reply["state"] != "done":
            assert reply["state"] in ("queued", "running"), reply
            time.sleep(0.005)
            reply = request("GET", f"/v1/jobs/{reply['id']}")
        return reply

    request("POST", "/v1/search", b'{"query": "so that the model is loaded"}')
    return _medians(features, lambda each: milliseconds(call, each))


def over_mcp(home, features):
    """Through the SDK's client, to `kith mcp`."""

    async def session():
        loop = asyncio.get_running_loop()
        async with connected(home, "stdio", "--allow-write") as client:

            def call(feature):
                calling = client.call_tool(feature.tool, _arguments(feature))
                result = asyncio.run_coroutine_threadsafe(calling, loop).result()
                assert not result.is_error, result

            await client.call_tool("search", {"query": "so that the model is loaded"})
            offered = [each for each in features if each.tool]
            return await asyncio.to_thread(_medians, offered, lambda each: milliseconds(call, each))

    return asyncio.run(session())


def on_the_page(home, features, browser):
    person = Person(browser, home, "desk")

    def visit(feature):
        person.page.evaluate(_VISIT, "#/settings")
        return person.page.evaluate(_VISIT, f"#/{feature.screen}")

    try:
        return _medians([each for each in features if each.screen], visit)
    finally:
        person.context.close()
