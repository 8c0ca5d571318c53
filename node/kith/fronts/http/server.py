"""Runs the daemon until it is told to stop."""

import asyncio
import logging
import socket
from collections.abc import Callable
from contextlib import closing
from typing import Any

from aiohttp import web

from kith.api.agent import Agent
from kith.api.node import Node
from kith.daemon.debug_log import debug_log
from kith.daemon.service import Service
from kith.errors import ConflictError
from kith.fronts.http.app import build_app
from kith.fronts.text import safe_text
from kith.home import daemon_file
from kith.home.config import ServeConfig
from kith.home.system.processes import when_told_to_stop
from kith.support.repeats import RepeatFilter


class _SafeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return safe_text(super().format(record))


def serve(node: Node, config: ServeConfig, agent: Agent, ready: Callable[[dict[str, Any]], None]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_SafeFormatter("%(asctime)s %(message)s"))
    handler.setLevel(logging.WARNING)
    handler.addFilter(RepeatFilter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    with (
        daemon_file.claim(node.home),
        debug_log(node.home),
        _bind(config) as listener,
        closing(Service(node, config)) as service,
    ):
        stop = asyncio.Event()
        app = build_app(node, service.jobs, agent, config.host, stop.set)
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(listener.getsockname()[0], listener.getsockname()[0])

        async def run() -> None:
            when_told_to_stop(asyncio.get_running_loop(), stop.set)
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
            await runner.setup()
            try:
                await web.SockSite(runner, listener).start()
                daemon_file.announce(node.home, (host, listener.getsockname()[1]))
                me = node.id()
                ready({"url": node.status().daemon, "id": me.id, "addresses": me.addresses})
                await stop.wait()
            finally:
                daemon_file.announce(node.home, None)
                await runner.cleanup()

        asyncio.run(run())


def _bind(config: ServeConfig) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
        return socket.create_server((config.host, config.port), family=family)
    except (OSError, OverflowError) as error:
        raise ConflictError(
            f"kith cannot serve at {config.host}:{config.port} ({error}). Choose another --port."
        ) from error
