"""Socket options. On Windows, SO_REUSEADDR means what SO_REUSEPORT means elsewhere."""

import socket
import sys

if sys.platform == "win32":
    SHARE_PORT = socket.SO_REUSEADDR
else:
    SHARE_PORT = socket.SO_REUSEPORT


def allow_reuse(port: socket.socket, allowed: bool) -> None:
    """Lets a restart take a port whose old connections linger. Windows does that unasked."""
    if sys.platform != "win32":
        port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, allowed)
