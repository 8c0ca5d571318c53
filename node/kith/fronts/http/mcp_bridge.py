"""Passes aiohttp's requests to the MCP SDK, which speaks ASGI. The daemon's guard has already let them in."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from aiohttp import web
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from kith.api.agent import Agent
from kith.fronts.mcp.server import build_server


class McpBridge:
    def __init__(self, agent: Agent, most_bytes: int) -> None:
        self._sessions = StreamableHTTPSessionManager(
            build_server(agent), json_response=True, stateless=True, max_request_body_size=most_bytes
        )

    async def running(self, app: web.Application) -> AsyncIterator[None]:
        async with self._sessions.run():
            yield

    async def handle(self, request: web.Request) -> web.Response:
        inbox = [{"type": "http.request", "body": await request.read(), "more_body": False}]
        response, body = web.Response(), bytearray()

        async def receive() -> Any:
            return inbox.pop() if inbox else await asyncio.Future()

        async def send(message: Any) -> None:
            if message["type"] == "http.response.start":
                response.set_status(message["status"])
                headers = ((name.decode(), value.decode()) for name, value in message["headers"])
                response.headers.update((name, value) for name, value in headers if name.lower() != "content-length")
            body.extend(message.get("body", b""))

        headers = [(name.lower(), value) for name, value in request.raw_headers]
        scope = {"type": "http", "method": "POST", "path": "/mcp", "query_string": b"", "headers": headers}
        await self._sessions.handle_request(scope, receive, send)
        response.body = bytes(body)
        return response
