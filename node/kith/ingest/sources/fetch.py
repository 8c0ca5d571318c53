"""Fetches URLs politely, within limits, and never from a public source to a private address."""

import asyncio
import ipaddress
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime

import aiohttp
from aiohttp.abc import ResolveResult
from msgspec import Struct
from yarl import URL

MOST_BYTES = 100 << 20
SECONDS_FOR_A_URL = 120.0
SECONDS_OF_SILENCE = 20.0
SECONDS_BETWEEN_REQUESTS = 0.5  # to one public host
_LONGEST_WAIT_SECONDS = 10
_MOST_STEPS = 10
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class FetchError(Exception):
    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after  # in seconds, if the server asked


class Fetched(Struct, frozen=True):
    url: str  # after redirects
    data: bytes | None  # none if it has not changed
    media_type: str
    charset: str | None
    etag: str
    last_modified: str
    public: bool  # whether it, or anything that led to it, is on the public internet


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 or int(ip) >> 32 == 0 else None
        if ip.is_site_local:
            return False
        ip = ip.ipv4_mapped or ip.sixtofour or inner or ip
    return ip.is_global and not ip.is_multicast


class _Pinned(aiohttp.abc.AbstractResolver):
    """Answers with the addresses that were checked, so that a second look-up cannot give others."""

    def __init__(self, found: list[ResolveResult]) -> None:
        self._found = found

    async def resolve(self, host: str, port: int = 0, family: int = 0) -> list[ResolveResult]:
        return self._found

    async def close(self) -> None:
        pass


class Fetcher:
    def __init__(self, public: Callable[[str], bool] = is_public) -> None:
        self._public = public
        self._next_request: dict[str, float] = {}

    def get(self, url: str, etag: str = "", last_modified: str = "", *, from_public: bool = False) -> Fetched:
        headers = {"User-Agent": "kith", "If-None-Match": etag, "If-Modified-Since": last_modified}
        following = self._follow(url, {name: value for name, value in headers.items() if value}, from_public)
        try:
            with ThreadPoolExecutor(1) as thread:  # the caller's thread may have an event loop already
                return thread.submit(asyncio.run, asyncio.wait_for(following, SECONDS_FOR_A_URL)).result()
        except TimeoutError:
            raise FetchError("it took too long to answer") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise FetchError(_in_words(error)) from error

    async def _follow(self, start: str, headers: dict[str, str], public: bool) -> Fetched:
        url, retries = URL(start), 2
        for _ in range(_MOST_STEPS):
            resolver, public = await self._admit(url, public)
            connector = aiohttp.TCPConnector(resolver=resolver)
            timeout = aiohttp.ClientTimeout(sock_connect=SECONDS_OF_SILENCE, sock_read=SECONDS_OF_SILENCE)
            async with (
                aiohttp.ClientSession(connector=connector, timeout=timeout) as session,
                session.get(url, headers=headers, allow_redirects=False) as response,
            ):
                if response.status in (301, 302, 303, 307, 308) and "Location" in response.headers:
                    url = url.join(URL(response.headers["Location"]))
                elif response.status in (429, 503) and "Retry-After" in response.headers:
                    wait, retries = _seconds(response.headers["Retry-After"]), retries - 1
                    if wait > _LONGEST_WAIT_SECONDS or retries < 0:
                        raise FetchError(f"it is busy, and asks to wait {wait:.0f} s", wait)
                    self._next_request[str(url.host)] = time.monotonic() + wait
                elif response.status in (200, 203, 304):
                    data = None if response.status == 304 else await _body(response)
                    marks = (response.headers.get(name, "") for name in ("ETag", "Last-Modified"))
                    etag, modified = (mark if mark.isascii() else "" for mark in marks)
                    return Fetched(str(url), data, response.content_type, response.charset, etag, modified, public)
                else:
                    raise FetchError(f"it answered with status {response.status}")
        raise FetchError("it redirects too often")

    async def _admit(self, url: URL, from_public: bool) -> tuple[_Pinned, bool]:
        if url.scheme not in ("http", "https") or not url.raw_host:
            raise FetchError("it leads to something other than a web address")
        found = await aiohttp.ThreadedResolver().resolve(url.raw_host, url.port or 0, socket.AF_UNSPEC)
        public = [each for each in found if self._public(each["host"])]
        if from_public and not public:
            raise FetchError("it leads from a public source to a private address")
        await asyncio.sleep(self._next_request.get(str(url.host), 0) - time.monotonic())
        if public:
            self._next_request[str(url.host)] = time.monotonic() + SECONDS_BETWEEN_REQUESTS
        return _Pinned(public or found), bool(public)


async def _body(response: aiohttp.ClientResponse) -> bytes:
    data = bytearray()
    async for block in response.content.iter_chunked(1 << 16):
        data += block
        if max(len(data), response.content_length or 0) > MOST_BYTES:
            raise FetchError(f"it is larger than {MOST_BYTES >> 20} MB")
    return bytes(data)


def _seconds(retry_after: str) -> float:
    try:
        wait = (
            int(retry_after)
            if retry_after.isdecimal()
            else parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
    except ValueError:
        wait = 60
    return min(max(wait, 0), 7 * 86_400)


def _in_words(error: Exception) -> str:
    """aiohttp's own messages are written for programmers."""
    if isinstance(error, aiohttp.ClientSSLError):
        return "its site's certificate or encryption could not be trusted"
    if isinstance(error, aiohttp.ClientConnectorDNSError | socket.gaierror):
        return "no site of that name was found; check the address, and that you are online"
    if isinstance(error, aiohttp.ClientConnectorError):
        return "its site cannot be reached"
    if isinstance(error, aiohttp.InvalidURL):
        return "it is not a valid web address"
    if isinstance(error, aiohttp.ClientError | OSError):
        return "its site broke off, or sent something that is not a web page"
    return str(error)[:200]
