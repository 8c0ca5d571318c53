"""`serve`, `mcp` and `ui`."""

import os
import socket
import subprocess
import sys
import time
import webbrowser
from argparse import Namespace

from msgspec import structs

from kith.api.agent import Agent
from kith.api.node import Node
from kith.errors import UnavailableError
from kith.fronts.cli.client import call_daemon
from kith.fronts.cli.terminal import Terminal
from kith.home.daemon_file import find_daemon

_START_SECONDS = 60


def _agent(node: Node, options: Namespace) -> Agent:
    return Agent(node, options.store or (), options.allow_write, options.allow_peers)


def serve(options: Namespace, terminal: Terminal) -> None:
    from kith.fronts.http.server import serve

    given = {name: getattr(options, name) for name in ("host", "port", "listen", "announce")}
    given |= {"relays": options.relay, "lan": options.lan or None, "be_relay": options.be_relay or None}
    with Node() as node:
        config = structs.replace(
            node.config.serve, **{name: value for name, value in given.items() if value is not None}
        )
        serve(
            node,
            config,
            _agent(node, options),
            lambda ready: terminal.show(
                ready,
                lambda value, _: [
                    f"Serving {value['url']}",
                    *(f"Friends reach you at {each}" for each in value["addresses"]),
                ],
            ),
        )


def mcp(options: Namespace, terminal: Terminal) -> None:
    from kith.fronts.mcp.server import serve_stdio

    with Node() as node:
        serve_stdio(_agent(node, options))


def ui(options: Namespace, terminal: Terminal) -> None:
    with Node() as node:
        started = None if find_daemon(node.home) else _start_daemon(node)
        reply, address = call_daemon(node.home, "/v1/link", {}), node.status().daemon
    if not reply:
        raise UnavailableError("The daemon does not answer. Stop it, and run `kith ui` again.")
    if started:
        terminal.say(f"Started the daemon. It runs until you stop it with: kill {started}")
    url = f"{address}/#code={reply['code']}"
    terminal.show({"url": url, "started": started}, lambda value, _: [url])
    if not options.no_open and not terminal.as_json and sys.stdout.isatty():
        webbrowser.open(url)


def _start_daemon(node: Node) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", node.config.serve.port))
            port = node.config.serve.port
        except OSError:
            port = 0
    log = node.home / "daemon.log"
    with open(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as output:
        command = [sys.executable, "-P", "-m", "kith", "serve", "--port", str(port)]
        environment = os.environ | {"KITH_HOME": str(node.home)}
        daemon = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, start_new_session=True
        )
    deadline = time.monotonic() + _START_SECONDS
    while not find_daemon(node.home):
        if daemon.poll() is not None or time.monotonic() > deadline:
            raise UnavailableError(f"The daemon did not start. {log.read_text().strip().rpartition('kith: ')[2]}")
        time.sleep(0.05)
    return daemon.pid
