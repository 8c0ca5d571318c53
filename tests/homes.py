"""Homes for tests: driven through the command line, as a daemon, or in process. All listen on loopback only."""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

from kith import Node
from tests.systems import ON_WINDOWS

LOOPBACK = "/ip4/127.0.0.1/tcp/0"
KITH = [sys.executable, "-m", "kith"]


def write_files(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


def wait_for(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def paths(result):
    return [citation.path for citation in result.citations]


def listing(node, store=None):
    """Unlike a search, this reads no changed file first, so it shows what a daemon has done."""
    return [entry.path for entry in node.list_documents(recursive=True, store=store).entries]


def states(result):
    return {report.store: report.state for report in result.stores}


class Home:
    def __init__(self, path, name=None, model="none", settings="", prefix=()):
        self.path, self.prefix, self.daemon, self.hosting = Path(path), list(prefix), None, None
        self.path.mkdir(parents=True, exist_ok=True)
        config = f'model = "{model}"\n{settings}\n[serve]\nport = 0\nlisten = ["{LOOPBACK}"]\n'
        (self.path / "config.toml").write_text(config)
        self.node = Node(self.path)
        self.environment = os.environ | {"KITH_HOME": str(self.path)}
        if name:
            self.node.init(name)

    def start(self, *words, **options):
        return subprocess.Popen([*self.prefix, *KITH, *map(str, words)], env=self.environment, **options)

    def run(self, *words, input=b"", code=0, **options):
        command = [*self.prefix, *KITH, *map(str, words)]
        done = subprocess.run(command, env=self.environment, input=input, capture_output=True, timeout=600, **options)
        assert code is None or done.returncode == code, done.stderr.decode()
        assert b"Traceback" not in done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def serve(self, *words):
        """As a process of its own."""
        with open(self.path / "test.log", "ab") as log:
            self.daemon = self.start("serve", "--json", *words, stdout=subprocess.PIPE, stderr=log)
        with self.daemon.stdout:
            self.ready = json.loads(self.daemon.stdout.readline())
        self.url = self.ready["url"]
        return self

    def host(self, **settings):
        """Answer peers from this process, which is quicker to start."""
        from kith.home.config import ServeConfig
        from kith.peers.server.hosting import Hosting

        self.hosting = Hosting(self.node.parts.network, ServeConfig(**{"listen": (LOOPBACK,), **settings}))
        return self

    def stop(self, kill=False):
        """Go offline. Returns the daemon's exit code."""
        daemon, self.daemon, self.hosting = self.daemon, None, None
        self.node.close()
        self.node = Node(self.path)
        if daemon:
            if not ON_WINDOWS:
                daemon.send_signal(signal.SIGCONT)
            daemon.kill() if kill else daemon.terminate()
            return daemon.wait(60)
        return None

    def close(self):
        self.stop(kill=True)
        self.node.close()

    def http(self, verb, path, body=None, **headers):
        headers = {"Authorization": f"Bearer {self.node.token()}", **headers}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=verb)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
                return response.status, json.load(response)
        except urllib.error.HTTPError as error:
            with error:
                return error.code, json.load(error)

    def introduce(self, store, friend, **rights):
        """Share a store with another home, which joins."""
        return friend.node.join(self.node.share([store], friend.node.id().name, **rights).ticket)
