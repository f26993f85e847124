"""One ASGI application: `/mcp-v2` goes to the MCP SDK and everything else to Django."""

import asyncio
import gc
import logging
import os
import secrets
import time
from typing import Any
from urllib.parse import quote, urlsplit

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.template.loader import render_to_string
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "testgraph.settings")
django_wsgi = get_wsgi_application()

from mcp_bridge.server import McpDoor  # noqa: E402 - these need Django set up
from mcp_bridge.server_info import GUIDE  # noqa: E402
from testgraph.catalogue import OPERATIONS  # noqa: E402
from testgraph.housekeeping import keep_house  # noqa: E402
from testgraph.kernel.errors import Refusal  # noqa: E402
from testgraph.kernel.limits import MAX_ARCHIVE_BYTES, MAX_REQUEST_BYTES, UPLOAD_TOO_LARGE, request_too_large  # noqa: E402
from testgraph.logs import request_id  # noqa: E402
from testgraph.serving.bodies import CHUNK, Bodies, NotReceived  # noqa: E402
from testgraph.serving.pages import Pages  # noqa: E402
from testgraph.textindex.meaning.supervisor import start_search_by_meaning  # noqa: E402

logger = logging.getLogger("testgraph.requests")
UPLOAD_PATH = "/account/import"
# These take a bearer token or nothing, never a cookie, so other origins may call them.
COOKIELESS = ("/api/", "/.well-known/", "/oauth/token", "/oauth/revoke", "/oauth/register")


def with_cors(app: Any) -> ASGIApp:
    exposed = ["WWW-Authenticate", "Retry-After", "X-Request-ID"]
    return CORSMiddleware(app, allow_origins=["*"], allow_methods=["*"], allow_headers=["*"], expose_headers=exposed)


class Application:
    def __init__(self) -> None:
        self.door = McpDoor(OPERATIONS, GUIDE)
        self.mcp = with_cors(self.door)
        self.django = Pages(django_wsgi)
        self.django_with_cors = with_cors(self.django)
        self.requests = Bodies(MAX_REQUEST_BYTES, request_too_large().message, room=256 << 20)
        self.uploads = Bodies(MAX_ARCHIVE_BYTES + CHUNK, UPLOAD_TOO_LARGE, room=2 << 30)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.lifespan(receive, send)
        elif scope["type"] == "http":
            await self.http(scope, receive, send)

    async def lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        async with self.door.transport.run():
            start_search_by_meaning()
            housekeeping = asyncio.create_task(keep_house(self.door.threads.run))
            await send({"type": "lifespan.startup.complete"})
            await receive()
            housekeeping.cancel()
        await send({"type": "lifespan.shutdown.complete"})

    async def http(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, path, status = time.perf_counter(), scope["path"], 0
        request_id.set(secrets.token_hex(6))

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.get().encode())]
            await send(message)

        if settings.IS_HTTPS and Headers(scope=scope).get("host") == urlsplit(settings.BASE_URL).netloc:
            scope = {**scope, "scheme": "https"}  # the public address says so; no proxy header is needed
        if path in ("/mcp-v2", "/mcp-v2/"):
            app = self.mcp
        else:
            app = self.django_with_cors if path.startswith(COOKIELESS) else self.django
        try:
            await self.answer(app, scope, receive, send_with_id)
        finally:
            # Never the query string: it holds searches and OAuth codes.
            logger.info(
                "%s %s %s %.0f ms", scope["method"], quote(path[:200]), status, (time.perf_counter() - started) * 1000
            )

    async def answer(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        is_upload = (scope["method"], scope["path"]) == ("POST", UPLOAD_PATH)
        bodies = self.uploads if is_upload else self.requests
        try:
            bodies.check_declared_size(scope)
            if is_upload and not await self.django.is_signed_in(scope):
                await RedirectResponse(UPLOAD_PATH, 303)(scope, receive, send)
            else:
                await bodies.call(app, scope, receive, send)
        except ClientDisconnect:
            pass
        except Refusal as refusal:
            await refuse(NotReceived(refusal), as_page=True)(scope, receive, send)
        except NotReceived as problem:
            is_a_browser = "text/html" in Headers(scope=scope).get("accept", "")
            await refuse(problem, as_page=is_a_browser)(scope, receive, send)


def refuse(problem: NotReceived, *, as_page: bool) -> Response:
    refusal = problem.refusal
    headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
    if problem.status == 408:
        headers["Connection"] = "close"
    if not as_page:
        return JSONResponse(refusal.as_json(), problem.status, headers)
    page = render_to_string("refusal.html", {"refusal": refusal, "heading": "That did not arrive"})
    return HTMLResponse(page, problem.status, headers)


application = Application()
gc.freeze()  # what is loaded by now lives for good, and need not be scanned during a call
gc.set_threshold(20_000)  # a call makes many objects, and nearly all of them go without the collector
