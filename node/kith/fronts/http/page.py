"""What the daemon serves for its web page alone. These routes may change with the page, so OpenAPI leaves them out."""

import asyncio
import types
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from aiohttp import web
from msgspec import Struct, structs

from kith.api.node import Node
from kith.api.page import disk, following, merging, opening
from kith.api.page.reader import Reader
from kith.daemon.jobs import Job, Jobs
from kith.fronts.http.routes import Route, route
from kith.render.worker import Worker

_FOLDER = Path(__file__).parent.parent / "web"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Activity(Struct, frozen=True):
    jobs: list[Job]  # without their results, which can be long
    paused: list[str]


class Page:
    def __init__(self, node: Node, jobs: Jobs) -> None:
        self._node, self._jobs, self._worker = node, jobs, Worker()
        self._reader = Reader(node.parts, self._worker)
        found = (file for file in _FOLDER.rglob("*") if file.suffix in _TYPES)
        self.files = {f"/{file.relative_to(_FOLDER).as_posix()}": file for file in found}
        self.files["/"] = _FOLDER / "index.html"

    def routes(self) -> list[Route]:
        return [
            route("POST /page/read", self._reader.read),
            route("POST /page/part", self._reader.part),
            route("POST /page/seek", self._reader.seek),
            route("POST /page/preview", self._reader.preview),
            route("POST /page/picture", self._reader.picture),
            route("POST /page/follow", self._given_parts(following.follow)),
            route("POST /page/merge", self._given_parts(merging.merge)),
            route("POST /page/open", self._given_parts(opening.open_original)),
            route("GET /page/readers", self.readers),
            route("GET /page/disk", disk.browse_disk),
            route("GET /page/activity", self.activity),
            route("POST /page/pause", self._jobs.pause),
        ]

    def readers(self, store: str) -> list[str]:
        """Whoever can read some of a store, or holds a ticket for it."""
        return self._node.parts.readers(store)

    def activity(self) -> Activity:
        """An open page asks this every few seconds, so it is also the sign to have the renderer ready."""
        self._worker.start()
        jobs = [structs.replace(job, result=None) for job in self._jobs.list_jobs().jobs]
        return Activity(jobs, sorted(self._jobs.paused))

    async def file(self, request: web.Request) -> web.Response:
        file = self.files[request.path]
        return web.Response(body=file.read_bytes(), content_type=_TYPES[file.suffix], charset="utf-8")

    async def original(self, request: web.Request) -> web.FileResponse:
        """Always as bytes to be saved: a browser must never run a document at this address."""
        store, path = (request.query.get(name, "") for name in ("store", "path"))
        file = await asyncio.to_thread(self._reader.original, store, path)
        headers = {"Content-Type": "application/octet-stream", "Content-Disposition": "attachment"}
        return web.FileResponse(file, headers=headers)

    async def running(self, app: web.Application) -> AsyncIterator[None]:
        yield
        self._worker.close()

    def _given_parts(self, operation: Callable[..., Any]) -> Callable[..., Any]:
        return types.MethodType(operation, self._node.parts)
