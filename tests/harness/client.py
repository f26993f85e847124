import json
from contextlib import ExitStack
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.oauth import BearerAuth


class Refused(Exception):
    def __init__(self, text):
        super().__init__(text)
        self.code = text.partition(":")[0]


class McpClient:
    """The official SDK's client, called without `await`. `client.search(query=...)` calls that tool."""

    def __init__(self, url, key=None, model="", *, auth=None, **options):
        self.model, self._stack = model, ExitStack()
        self.portal = self._stack.enter_context(start_blocking_portal())
        try:
            connecting = Client(url, auth=BearerAuth(key) if key else auth, cache=None, **options)
            self.sdk = self._stack.enter_context(self.portal.wrap_async_context_manager(connecting))
            self.refresh()
        except BaseException:
            self._stack.close()
            raise

    def refresh(self):
        self.tools = {tool.name: tool for tool in self.portal.call(self.sdk.list_tools).tools}

    def raw(self, tool, arguments):
        return self.portal.call(self.sdk.call_tool, tool, arguments)

    def call(self, tool, **arguments):
        if token := self.tools[tool].input_schema["properties"].get("deployment_token"):
            arguments = {"deployment_token": token["enum"][0], "source_model": self.model} | arguments
        result = self.raw(tool, arguments)
        if result.is_error:
            raise Refused(result.content[0].text)
        return result.structured_content

    def __getattr__(self, tool):
        return lambda **arguments: self.call(tool, **arguments)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._stack.close()


class PlainClient:
    """MCP over one kept-alive HTTP connection. It costs little itself, so timings and races are the server's."""

    def __init__(self, url, key, model=""):
        self.url, self.model, self.address = url, model, urlsplit(url)
        self.http = HTTPConnection(self.address.netloc, timeout=120)
        self.headers = {
            "Authorization": f"Bearer {key}",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": "2025-11-25",
        }
        self.headers["Accept"] = "application/json, text/event-stream"
        self.tools = {tool["name"]: tool for tool in self.request("tools/list")["tools"]}

    def request(self, method, params=None):
        self._send(method, params or {})
        return self._receive()

    def call(self, tool, /, **arguments):
        self.send(tool, **arguments)
        return self.receive()

    def send(self, tool, /, **arguments):
        if token := self.tools[tool]["inputSchema"]["properties"].get("deployment_token"):
            arguments = {"deployment_token": token["enum"][0], "source_model": self.model} | arguments
        self._send("tools/call", {"name": tool, "arguments": arguments})

    def receive(self):
        result = self._receive()
        if result.get("isError"):
            raise Refused(result["content"][0]["text"])
        return result["structuredContent"]

    def _send(self, method, params):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        try:
            self.http.request("POST", self.address.path, body, self.headers)
        except OSError:
            self.http.close()
            raise

    def _receive(self):
        try:
            response = self.http.getresponse()
            reply = json.loads(response.read())
        except (OSError, HTTPException) as error:
            self.http.close()
            raise ConnectionError(error) from error
        if "result" not in reply:
            raise Refused(f"{reply.get('code', 'INTERNAL_ERROR')}: {reply}")
        return reply["result"]
