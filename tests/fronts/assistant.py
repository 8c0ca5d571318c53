"""Calls kith's MCP tools as an assistant's client does, through the SDK."""

import asyncio
import functools
import sys
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from tokenizers import Tokenizer

from kith.fronts.mcp.server import build_server
from kith.models.loading import load_card
from kith.models.names import DEFAULT_MODEL, prepared_folder


@asynccontextmanager
async def connected(home, transport, *options):
    """Over HTTP, the options are those that the daemon was started with."""
    if transport == "stdio":
        command = StdioServerParameters(
            command=sys.executable, args=["-m", "kith", "mcp", *options], env=home.environment
        )
        async with Client(command) as client:
            yield client
    else:
        headers = {"Authorization": f"Bearer {home.node.token(mcp=True)}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{home.url}/mcp", http_client=http)) as client,
        ):
            yield client


def in_process(agent, work):
    async def run():
        async with Client(build_server(agent)) as client:
            return await work(client)

    return asyncio.run(run())


def reply(agent, tool, *, fails=False, **arguments):
    """All that a model would be given."""
    result = in_process(agent, lambda client: client.call_tool(tool, arguments))
    assert result.is_error == fails, result.content[0].text
    assert result.structured_content is None
    (content,) = result.content
    return content.text


def listed_tools(tools):
    return "".join(tool.model_dump_json(by_alias=True, exclude_none=True) for tool in tools)


@functools.cache
def _tokenizer():
    load_card(DEFAULT_MODEL)
    return Tokenizer.from_file(str(prepared_folder(DEFAULT_MODEL) / "tokenizer.json")).compile()


def tokens(text):
    """By the default model's tokenizer, which has GPT-2's vocabulary."""
    return len(_tokenizer().encode(text, add_special_tokens=False, truncation=None, padding=None).ids)
