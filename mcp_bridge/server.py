"""The MCP door: the official SDK's stateless HTTP transport, behind a bearer check."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from django.conf import settings
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from pydantic_core import from_json, to_json
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from accounts.oauth.challenges import challenge
from accounts.principals import for_bearer
from mcp_bridge.client_metadata import reported_model
from mcp_bridge.plain_calls import plain_call
from mcp_bridge.prompts import get_prompt, list_prompts
from mcp_bridge.step_up import step_up
from mcp_bridge.threads import Threads
from mcp_bridge.tools import TOKEN, ToolTable, with_security_schemes
from testgraph import VERSION
from testgraph.kernel.calllog import check_rate
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.executor import Reply, execute
from testgraph.kernel.limits import MAX_REQUEST_BYTES, check_storable, too_deep
from testgraph.kernel.operation import Operation
from testgraph.kernel.principal import Principal
from testgraph.kernel.schema import TextOutput
from testgraph.kernel.storage import with_retries
from testgraph.kernel.text import compact_json


class McpDoor:
    def __init__(self, operations: Sequence[Operation], instructions: str) -> None:
        self.table = ToolTable(operations)
        self.threads = Threads()
        server: Server[Any] = Server(
            "testgraph",
            version=VERSION,
            title="TestGraph",
            instructions=instructions,
            get_tool_input_schema=self.table.schemas.get,
            on_list_tools=self.list_tools,
            on_call_tool=self.call_tool,
            on_list_prompts=self.list_prompts,
            on_get_prompt=self.get_prompt,
        )
        server.middleware.append(with_security_schemes)
        security = TransportSecuritySettings(allowed_hosts=settings.MCP_HOSTS, allowed_origins=settings.MCP_ORIGINS)
        self.security = TransportSecurityMiddleware(security)
        self.transport = StreamableHTTPSessionManager(
            app=server,
            json_response=True,
            stateless=True,
            security_settings=security,
            max_request_body_size=MAX_REQUEST_BYTES,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        try:
            if scheme.lower() != "bearer" or not token.strip():
                raise Refusal(
                    Code.UNAUTHENTICATED, "Send an OAuth access token or an AI key as `Authorization: Bearer`."
                )
            answer = await self._answer(Request(scope, receive), token.strip())
        except Refusal as refusal:
            answer = _http_refusal(refusal)
            if refusal.code is Code.UNAUTHENTICATED:
                error = "invalid_token" if token else ""
                answer.headers["WWW-Authenticate"] = challenge(scope, error=error, description=refusal.message)
        await answer(scope, receive, send)

    async def _answer(self, request: Request, token: str) -> ASGIApp:
        """Raises a `Refusal` only if the caller is not admitted."""
        body = await request.body()
        call = await plain_call(request, body, self.security)
        operation = self.table.operations.get(call.params.name) if call else None
        if call and operation and not operation.writes:  # one trip to a thread; a write's turn depends on its account
            result = await self.threads.run(lambda: self._run(operation, _admit(token), call.params.arguments))
            return call.response(result)
        principal = await self.threads.run(partial(_admit, token))
        if explained := (None if call else _unparsable(body)) or step_up(request.scope, body, principal, self.table):
            return explained
        if call and operation:
            params = call.params
            return call.response(await self._result(operation, principal, params.arguments, params.meta.model_extra))
        return partial(self._leave_to_the_sdk, principal, body)

    async def _leave_to_the_sdk(
        self, principal: Principal, body: bytes, scope: Scope, receive: Receive, send: Send
    ) -> None:
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.transport.handle_request({**scope, "principal": principal}, replay, send)

    async def list_tools(self, context: Any, params: Any) -> types.ListToolsResult:
        listing = partial(self.table.tools, context.request.scope["principal"])
        return types.ListToolsResult(tools=await self.threads.run(partial(with_retries, listing)))

    async def list_prompts(self, context: Any, params: Any) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=list_prompts(self.table.names_for(context.request.scope["principal"])))

    async def get_prompt(self, context: Any, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        return get_prompt(params.name, params.arguments or {}, self.table.names_for(context.request.scope["principal"]))

    async def call_tool(self, context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if (operation := self.table.operations.get(params.name)) is None:
            raise MCPError(types.INVALID_PARAMS, "Unknown tool. Refresh or reconnect TestGraph for its current tools.")
        result = await self._result(operation, context.request.scope["principal"], params.arguments or {}, params.meta)
        return types.CallToolResult.model_validate(result)

    async def _result(
        self, operation: Operation, principal: Principal, given: dict[str, Any], meta: Mapping[str, Any] | None
    ) -> dict[str, Any]:
        if operation.writes and (model := reported_model(meta)):
            given = given | {"source_model": model}
        writer = (principal.account_id or "") if operation.writes else None
        return await self.threads.run(partial(self._run, operation, principal, given), writer)

    def _run(self, operation: Operation, principal: Principal, given: dict[str, Any]) -> dict[str, Any]:
        """The result as it is sent."""
        arguments = dict(given)
        check = partial(self.table.check_token, arguments.pop(TOKEN, None))
        try:
            self.table.check_offered(operation.name, principal)
            reply = execute(operation, principal, arguments, check_deployment=check)
        except Refusal as refusal:
            return {"content": [{"type": "text", "text": str(refusal)}], "isError": True}
        text = _as_text(reply) if issubclass(operation.output, TextOutput) else to_json(reply).decode()
        return {"content": [{"type": "text", "text": text}], "structuredContent": reply, "isError": False}


def _as_text(reply: Reply) -> str:
    rest = {name: value for name, value in reply.items() if name != "text"}
    return f"{reply['text']}\n{compact_json(rest)}" if rest else reply["text"]


def _admit(token: str) -> Principal:
    def attempt() -> Principal:
        principal = for_bearer(token)
        check_rate(principal)
        return principal

    return with_retries(attempt)


def _unparsable(body: bytes) -> JSONResponse | None:
    """To half a surrogate pair or deep nesting the SDK says only "Parse error". Name the argument instead."""
    with suppress(ValueError):
        from_json(body)
        return None
    try:
        message = json.loads(body)
        check_storable(message["params"]["arguments"])
    except RecursionError:
        return _http_refusal(too_deep())
    except Refusal as refusal:
        result = {"resultType": "complete", "isError": True, "content": [{"type": "text", "text": str(refusal)}]}
        with suppress(ValueError, RecursionError):  # the id may be as bad
            return JSONResponse({"jsonrpc": "2.0", "id": message.get("id"), "result": result})
    except (ValueError, LookupError, TypeError):
        pass
    return None


def _http_refusal(refusal: Refusal) -> JSONResponse:
    headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
    error = "invalid_token" if refusal.code is Code.UNAUTHENTICATED else refusal.code.name.lower()
    body = {"error": error, "error_description": str(refusal), **refusal.as_json()}
    return JSONResponse(body, refusal.code.http_status, headers)
