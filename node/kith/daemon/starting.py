"""Starts a daemon that outlives the command that needs it."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from kith.errors import UnavailableError
from kith.home.daemon_file import find_daemon
from kith.home.system.files import private_opener
from kith.home.system.processes import DETACHED

_START_SECONDS = 60


def start_daemon(home: Path, port: int) -> int:
    """Return its process id once it answers. If `port` is taken, it listens on any free one."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        port = 0
    log = home / "daemon.log"
    with open(log, "wb", opener=private_opener) as output:
        command = [sys.executable, "-P", "-m", "kith", "serve", "--port", str(port)]
        environment = os.environ | {"KITH_HOME": str(home)}
        daemon = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, **DETACHED
        )
    deadline = time.monotonic() + _START_SECONDS
    while not find_daemon(home):
        if daemon.poll() is not None or time.monotonic() > deadline:
            reason = log.read_text("utf-8", "replace").strip().rpartition("kith: ")[2]
            raise UnavailableError(f"The daemon did not start. {reason}")
        time.sleep(0.05)
    return daemon.pid
