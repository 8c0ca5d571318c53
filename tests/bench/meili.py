"""Meilisearch with its default ranking, on loopback. The program is $MEILISEARCH, or `meilisearch` on the PATH."""

import json
import os
import socket
import subprocess
import tempfile
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import PurePosixPath

from tests.homes import wait_for


class Meilisearch:
    def __init__(self, url):
        self._url, self._opener = url, urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(self, verb, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self._url + path, data, {"Content-Type": "application/json"}, method=verb)
        with self._opener.open(request) as response:
            return json.load(response)

    def is_up(self):
        try:
            return self.call("GET", "/health")
        except urllib.error.URLError:
            return None

    def index(self, name, pages):
        """Each page is one document, in which the title counts first, then the file's name, then the text."""
        self.call("PATCH", f"/indexes/{name}/settings", {"searchableAttributes": ["title", "name", "text"]})
        rows = [
            {"id": id, "path": page.path, "title": page.title, "name": PurePosixPath(page.path).name, "text": page.text}
            for id, page in enumerate(pages)
        ]
        task = f"/tasks/{self.call('POST', f'/indexes/{name}/documents?primaryKey=id', rows)['taskUid']}"
        wait_for(lambda: self.call("GET", task)["finishedAt"], 900)
        assert self.call("GET", task)["status"] == "succeeded"

    def search(self, name, text):
        found = self.call("POST", f"/indexes/{name}/search", {"q": text, "limit": 10, "attributesToRetrieve": ["path"]})
        return [hit["path"] for hit in found["hits"]]


@contextmanager
def running():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [os.environ.get("MEILISEARCH", "meilisearch"), "--no-analytics", "--http-addr", address]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process,
    ):
        try:
            server = Meilisearch(f"http://{address}")
            wait_for(server.is_up)
            yield server
        finally:
            process.terminate()
