"""kith: a peer-to-peer search node. `from kith import Node` is the Python API."""

import os

# Both libraries read these as they are imported, and would otherwise report usage to their makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

__version__ = "0.2.0"
__all__ = ["Node"]

TYPE_CHECKING = False  # importing `typing` would slow every command
if TYPE_CHECKING:
    from kith.api.node import Node
else:

    def __getattr__(name):
        if name != "Node":
            raise AttributeError(name)
        from kith.api.node import Node

        return Node
