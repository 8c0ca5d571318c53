"""Passes aiohttp's requests to the MCP SDK, which speaks ASGI. The daemon's guard has already let them in."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from aiohttp import web
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from kith.api.agent import Agent
from kith.fronts.mcp.server import build_server

_POLL_SECONDS = 0.2


class McpBridge:
    """A reply is plain JSON, unless the client asks for progress: that needs a stream of events."""

    def __init__(self, agent: Agent, most_bytes: int) -> None:
        server = build_server(agent)
        self._plain, self._streaming = (
            StreamableHTTPSessionManager(server, json_response=plain, stateless=True, max_request_body_size=most_bytes)
            for plain in (True, False)
        )

    async def running(self, app: web.Application) -> AsyncIterator[None]:
        async with self._plain.run(), self._streaming.run():
            yield

    async def handle(self, request: web.Request) -> web.StreamResponse:
        """aiohttp lets a handler run on when its client goes, so this watches the socket and cancels the call."""
        response = web.StreamResponse()
        call = asyncio.create_task(self._call(request, await request.read(), response))
        try:
            while request.transport and not request.transport.is_closing() and not call.done():
                await asyncio.wait([call], timeout=_POLL_SECONDS)
            if call.done():
                call.result()
        finally:
            call.cancel()
        return response

    async def _call(self, request: web.Request, body: bytes, response: web.StreamResponse) -> None:
        inbox = [{"type": "http.request", "body": body, "more_body": False}]

        async def receive() -> Any:
            return inbox.pop() if inbox else await asyncio.Future()

        async def send(message: Any) -> None:
            try:
                if message["type"] == "http.response.start":
                    response.set_status(message["status"])
                    response.headers.update((name.decode(), value.decode()) for name, value in message["headers"])
                    await response.prepare(request)
                else:
                    await response.write(message.get("body", b""))
            except ConnectionError:
                pass  # `handle` is about to notice that the client has gone

        wants_progress = b'"progressToken"' in body and "text/event-stream" in request.headers.get("Accept", "")
        headers = [(name.lower(), value) for name, value in request.raw_headers]
        scope = {"type": "http", "method": "POST", "path": "/mcp", "query_string": b"", "headers": headers}
        await (self._streaming if wants_progress else self._plain).handle_request(scope, receive, send)
