"""A kept child process, for libraries that may crash, hang or swell on a bad file. It is limited, but no sandbox."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from typing import IO, Literal

from kith.home.system.processes import WINDOWLESS

Fault = Literal["crashed", "timeout", "too-large"]

_POLL_SECONDS = 0.1


class ChildError(Exception):
    """The child has ended without an answer. The next request starts another."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault


class Child:
    """The parent's end. The child runs `module`, which answers through a `Parent`. For one thread at a time."""

    def __init__(self, module: str, most_memory_bytes: int) -> None:
        self._module, self._most_memory_bytes = module, most_memory_bytes
        self.process: subprocess.Popen[bytes] | None = None
        self._deadline: float | None = None  # while an answer is awaited
        self._awaiting = threading.Event()
        self._fault: Fault = "crashed"

    def start(self) -> None:
        """Unless it is running."""
        if self.process and self.process.poll() is None:
            return
        self.close()
        # -P: the folder that the user stands in may hold anything, and must not be on the module path.
        command = [sys.executable, "-P", "-m", self._module, str(self._most_memory_bytes)]
        pipe, self._fault = subprocess.PIPE, "crashed"
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, **WINDOWLESS)
        threading.Thread(target=self._watch, args=(self.process,), name="watchdog", daemon=True).start()

    def send(self, request: bytes) -> None:
        self.start()
        assert self.process and self.process.stdin
        with contextlib.suppress(OSError):  # it has just died, which `receive` reports
            _write(self.process.stdin, request)

    def receive(self, seconds: float) -> bytes:
        assert self.process and self.process.stdout
        self._deadline = time.monotonic() + seconds
        self._awaiting.set()
        reply = _read(self.process.stdout)
        self._awaiting.clear()
        self._deadline = None
        if reply is None:
            self.close()
            raise ChildError(self._fault)
        return reply

    def close(self) -> None:
        if process := self.process:
            self.process = None
            self._awaiting.set()  # so that its watchdog wakes, and ends
            process.kill()
            with contextlib.suppress(OSError, ValueError):
                process.communicate()

    def _watch(self, process: "subprocess.Popen[bytes]") -> None:
        while self._awaiting.wait() and self.process is process:
            if (deadline := self._deadline) and time.monotonic() > deadline:
                self._fault = "timeout"
                process.kill()
            elif sys.platform != "linux" and _resident_bytes(process.pid) > self._most_memory_bytes:
                self._fault = "too-large"
                process.kill()
            time.sleep(_POLL_SECONDS)


class Parent:
    """The child's end. Make it first of all: from then on, what libraries print goes nowhere."""

    def __init__(self) -> None:
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if sys.platform == "linux":  # macOS does not enforce this limit, and Windows has none: there the parent watches
            import resource

            with contextlib.suppress(ValueError, OSError):  # a tighter limit may be set already
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]), int(sys.argv[1])))

    def requests(self) -> Iterator[bytes]:
        """Until the parent goes."""
        while (request := _read(sys.stdin.buffer)) is not None:
            yield request

    def send(self, reply: bytes) -> None:
        _write(self._replies, reply)


def _write(pipe: IO[bytes], data: bytes) -> None:
    pipe.write(len(data).to_bytes(4))
    pipe.write(data)
    pipe.flush()


def _read(pipe: IO[bytes]) -> bytes | None:
    """One message; None once the other end has gone."""
    if len(prefix := pipe.read(4)) < 4:
        return None
    data = pipe.read(size := int.from_bytes(prefix))
    return data if len(data) == size else None


def _resident_bytes(pid: int) -> int:
    """With its own children, since on Windows a virtual environment's python.exe only launches the real one."""
    import psutil

    try:
        process = psutil.Process(pid)
        return sum(each.memory_info().rss for each in (process, *process.children()))
    except psutil.Error:
        return 0
