from contextlib import ExitStack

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
