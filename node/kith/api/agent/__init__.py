"""What an AI assistant may do: its tools, the stores within its reach, and its handles for hits."""

from kith.api.agent.tools import Agent

__all__ = ["Agent"]
