"""The aiohttp application."""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from aiohttp import web

from kith import __version__
from kith.api.agent import Agent
from kith.api.node import Node
from kith.api.parts import listed
from kith.daemon.jobs import Jobs, Problem
from kith.errors import BadInputError, KithError
from kith.fronts import signatures
from kith.fronts.http.guard import Guard
from kith.fronts.http.mcp_bridge import McpBridge
from kith.fronts.http.openapi import describe
from kith.fronts.http.page import Page
from kith.fronts.http.routes import Route, routes
from kith.home.sessions import Sessions

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

MOST_BODY_BYTES = 64 << 20
_STATUS = {"bad-input": 400, "not-found": 404, "conflict": 409, "unavailable": 503, "refused": 403}
_CODES = {400: "bad-input", 401: "refused", 403: "refused", 404: "not-found"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
        "trusted-types 'none'"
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


def build_app(node: Node, jobs: Jobs, agent: Agent, host: str, stop: Callable[[], None]) -> web.Application:
    sessions = Sessions(node.home, node.token())
    guard = Guard(node.token(), node.token(mcp=True), sessions, host)
    table, bridge = routes(node, jobs), McpBridge(agent, MOST_BODY_BYTES)
    workers = ThreadPoolExecutor(12, "request")
    page = Page(node, jobs)
    open_to_all = {"/v1/health", "/v1/session", *page.files}

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            guard.check_site(request)
            if request.path not in open_to_all:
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
        kind, stores = route.method.__name__, listed(given.get("store") or given.get("stores"))
        job = await loop.run_in_executor(workers, start, kind, lambda report: work(progress=report), stores)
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

    def answering(make: Callable[[web.Request], object]) -> Handler:
        async def handler(request: web.Request) -> web.Response:
            return _reply(make(request))

        return handler

    def stopping(request: web.Request) -> object:
        stop()
        return {"stopping": True}

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    app = web.Application(middlewares=[guarded], client_max_size=MOST_BODY_BYTES)
    app.on_response_prepare.append(add_headers)
    app.cleanup_ctx.extend([bridge.running, page.running])
    app.add_routes(
        [
            *(web.route(route.verb, route.path, functools.partial(call, route)) for route in table + page.routes()),
            *(web.get(path, page.file) for path in page.files),
            web.get("/v1/page/original", page.original),
            web.get("/v1/health", answering(lambda _: {"status": "ok", "version": __version__})),
            web.get("/v1/openapi.json", answering(lambda _: describe(table))),
            web.get("/v1/jobs/{id}/events", events),
            web.post("/v1/link", answering(lambda _: {"code": guard.new_code()})),
            web.post("/v1/stop", answering(stopping)),
            web.get("/v1/session", answering(lambda _: {"challenge": sessions.challenge})),
            web.post("/v1/session", answering(guard.new_session)),
            web.delete("/v1/session", answering(guard.end_session)),
            web.post("/mcp", bridge.handle),
        ]
    )
    return app
