"""A short way for ordinary tool calls of the protocol's 2025 versions.

For each of those requests the SDK sets up a whole session, which takes about as long as a search. Whatever is not
plainly such a call, every faulty request included, is left to the SDK. A test holds the two ways to the same answers.
"""

from typing import Any, Literal

from mcp.server.streamable_http import check_accept_headers
from mcp.server.transport_security import TransportSecurityMiddleware
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

MOST_BYTES = 32 * 1024  # it is parsed before its sender is known


class _Exact(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _Meta(_Exact):
    model_config = ConfigDict(extra="allow")

    progress_token: int | str = Field("", alias="progressToken")


class _Params(_Exact):
    name: str
    arguments: dict[str, Any] = {}
    meta: _Meta = Field(default_factory=_Meta, alias="_meta")


class PlainCall(_Exact):
    jsonrpc: Literal["2.0"]
    id: int | str
    method: Literal["tools/call"]
    params: _Params

    def response(self, result: dict[str, Any]) -> Response:
        return Response(to_json({"jsonrpc": "2.0", "id": self.id, "result": result}), media_type="application/json")


async def plain_call(request: Request, body: bytes, security: TransportSecurityMiddleware) -> PlainCall | None:
    headers = request.headers
    is_plain = (
        request.method == "POST"
        and len(body) <= MOST_BYTES
        and headers.get("mcp-protocol-version") in (None, *HANDSHAKE_PROTOCOL_VERSIONS)
        and headers.get("content-type", "").partition(";")[0] == "application/json"
        and check_accept_headers(request)[0]
    )
    if not is_plain or await security.validate_request(request, is_post=True):
        return None
    try:
        return PlainCall.model_validate_json(body)
    except ValidationError:
        return None
