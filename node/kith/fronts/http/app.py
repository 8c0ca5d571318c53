"""The aiohttp application."""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web

from kith import __version__
from kith.api.agent import Agent
from kith.api.node import Node
from kith.daemon.jobs import Jobs, Problem
from kith.errors import BadInputError, KithError
from kith.fronts import signatures
from kith.fronts.http.guard import Guard
from kith.fronts.http.mcp_bridge import McpBridge
from kith.fronts.http.openapi import describe
from kith.fronts.http.routes import Route, routes

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

MOST_BODY_BYTES = 64 << 20
_STATUS = {"bad-input": 400, "not-found": 404, "conflict": 409, "unavailable": 503, "refused": 403}
_CODES = {400: "bad-input", 401: "refused", 403: "refused", 404: "not-found"}
_PAGE = Path(__file__).parent.parent / "web"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def _reply(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def _failure(problem: Problem, status: int) -> web.Response:
    return _reply({"error": problem}, status)


async def _given(route: Route, request: web.Request) -> dict[str, Any]:
    if not route.has_body:
        return signatures.arguments(route.request, {**request.query, **request.match_info}, from_text=True)
    try:
        body = msgspec.json.decode((await request.read()).removeprefix(b"\xef\xbb\xbf") or b"{}", type=dict[str, Any])
    except (ValueError, RecursionError, web.RequestPayloadError) as error:
        raise BadInputError(f"The body is not a JSON object ({error}). See /v1/openapi.json.") from error
    return signatures.arguments(route.request, body | request.match_info)


def build_app(node: Node, jobs: Jobs, agent: Agent, host: str) -> web.Application:
    guard = Guard(node.token(), node.token(mcp=True), host)
    table, bridge = routes(node, jobs), McpBridge(agent, MOST_BODY_BYTES)
    workers = ThreadPoolExecutor(12, "request")
    pages = {f"/{file.name}": file for file in _PAGE.iterdir() if file.suffix in _TYPES} | {"/": _PAGE / "index.html"}

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            guard.check_site(request)
            if request.path not in ("/v1/health", "/v1/session", *pages):
                guard.check_bearer(request)
            return await handler(request)
        except KithError as error:
            return _failure(Problem.of(error), _STATUS.get(error.code, 500))
        except web.HTTPError as error:
            response = _failure(Problem(_CODES.get(error.status, "bad-input"), f"{error.reason}."), error.status)
            response.headers.update(
                {name: error.headers[name] for name in ("Allow", "WWW-Authenticate") if name in error.headers}
            )
            return response
        except Exception as error:
            logging.getLogger("kith").exception("%s %s failed", request.method, request.path)
            message = f"kith failed ({type(error).__name__}). The daemon's log has more."
            return _failure(Problem("internal", message), 500)

    async def call(route: Route, request: web.Request) -> web.Response:
        given, loop = await _given(route, request), asyncio.get_running_loop()
        work = functools.partial(route.method, **given)
        if not route.as_job:
            return _reply(await loop.run_in_executor(workers, work))
        start = jobs.start_if_agreed if given.get("yes") is False else jobs.start
        job = await loop.run_in_executor(workers, start, route.method.__name__, lambda report: work(progress=report))
        return _reply(job, 202)

    async def events(request: web.Request) -> web.StreamResponse:
        job, sent = jobs.get_job(request.match_info["id"]), b""
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        while True:
            finished, state = job.finished, msgspec.json.encode(job)
            if state != sent:
                await response.write(b"data: %b\n\n" % (sent := state))
            if finished:
                return response
            await asyncio.sleep(0.1)

    async def page(request: web.Request) -> web.Response:
        file = pages[request.path]
        return web.Response(body=file.read_bytes(), content_type=_TYPES[file.suffix], charset="utf-8")

    def answering(make: Callable[[web.Request], object]) -> Handler:
        async def handler(request: web.Request) -> web.Response:
            return _reply(make(request))

        return handler

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    app = web.Application(middlewares=[guarded], client_max_size=MOST_BODY_BYTES)
    app.on_response_prepare.append(add_headers)
    app.cleanup_ctx.append(bridge.running)
    app.add_routes(
        [
            *(web.route(route.verb, route.path, functools.partial(call, route)) for route in table),
            *(web.get(path, page) for path in pages),
            web.get("/v1/health", answering(lambda _: {"status": "ok", "version": __version__})),
            web.get("/v1/openapi.json", answering(lambda _: describe(table))),
            web.get("/v1/jobs/{id}/events", events),
            web.post("/v1/link", answering(lambda _: {"code": guard.new_code()})),
            web.post("/v1/session", answering(lambda request: {"token": guard.new_session(request)})),
            web.post("/mcp", bridge.handle),
        ]
    )
    return app
