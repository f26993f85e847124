"""The official SDK's client, connected to this installation or to another. Both pass the bearer check."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any

import anyio
import httpx2
from mcp import Client
from mcp.client.oauth import BearerAuth
from mcp.client.streamable_http import streamable_http_client

from mcp_bridge.server import McpDoor

TIMEOUT_SECONDS = 120
LONGEST_PAUSE_SECONDS = 60  # the window of the server's rate limit


@asynccontextmanager
async def local_client(door: McpDoor, key: str) -> AsyncIterator[Client]:
    """Serves itself in this process, beside any running server. No port is opened, so the key never leaves it."""
    transport = httpx2.ASGITransport(door)
    with closing(door.threads):
        async with door.transport.run(), _client("http://127.0.0.1/mcp-v2", key, transport=transport) as client:
            yield client


@asynccontextmanager
async def remote_client(url: str, key: str) -> AsyncIterator[Client]:
    """The SDK follows no redirect to another host."""
    async with _client(url, key) as client:
        yield client


@asynccontextmanager
async def _client(url: str, key: str, transport: httpx2.AsyncBaseTransport | None = None) -> AsyncIterator[Client]:
    may_use_proxy = url.startswith("https:")  # only there can it not read the key
    http = _PatientClient(auth=BearerAuth(key), timeout=TIMEOUT_SECONDS, transport=transport, trust_env=may_use_proxy)
    streams = streamable_http_client(url, http_client=http, keep_open_on_network_error=True)
    async with http, Client(streams, cache=None) as client:
        yield client


class _PatientClient(httpx2.AsyncClient):
    """Waits out the rate limit once. The SDK would report it as a nameless error."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        pause = response.headers.get("retry-after", "")
        if response.status_code != httpx2.codes.TOO_MANY_REQUESTS or not pause.isdecimal():
            return response
        await response.aclose()
        await anyio.sleep(min(int(pause), LONGEST_PAUSE_SECONDS))
        return await super().send(request, **options)
