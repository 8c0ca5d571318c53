"""kith: a peer-to-peer search node."""

import os

# Both libraries read these as they are imported, and would otherwise report usage to their makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
