"""Starting, stopping and forking this process and others."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

if sys.platform == "win32":
    _STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
    # Options for `Popen`: a process that outlives its parent and its terminal, and one that opens no window.
    DETACHED: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    WINDOWLESS: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    _STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
    DETACHED: dict[str, Any] = {"start_new_session": True}
    WINDOWLESS: dict[str, Any] = {}


def when_told_to_stop(loop: "asyncio.AbstractEventLoop", stop: Callable[[], object]) -> None:
    for number in _STOP_SIGNALS:
        if sys.platform == "win32":
            signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop))
        else:
            loop.add_signal_handler(number, stop)


def thread_for_each_core(name: str, niceness: int) -> "ThreadPoolExecutor":
    """Only Linux keeps a priority for each thread, and tells which cores this process may use."""
    from concurrent.futures import ThreadPoolExecutor

    if sys.platform == "linux":
        return ThreadPoolExecutor(core_count(), name, os.nice, (niceness,))
    return ThreadPoolExecutor(core_count(), name)


def after_fork(forget: Callable[[], object]) -> None:
    """A forked child has none of its parent's threads, so it must forget their pools. Windows does not fork."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=forget)


def core_count() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
