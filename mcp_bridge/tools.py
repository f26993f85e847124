"""Operations as MCP tools, and the deployment token that ties a client's cached definitions to this server."""

import hmac
from collections.abc import Sequence
from typing import Any

from mcp import types

from mcp_bridge.queries import deployment_identity
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.operation import Operation
from testgraph.kernel.text import digest

TOKEN = "deployment_token"
# The limits are the same everywhere and every refusal names its own. Repeating them would cost each client 5 KB.
_NOISE = (
    "title",
    "default",
    "maxLength",
    "minLength",
    "maxItems",
    "maxProperties",
    "propertyNames",
    "additionalProperties",
)


class ToolTable:
    def __init__(self, operations: Sequence[Operation]) -> None:
        self.operations = {operation.name: operation for operation in operations}
        self.schemas = {operation.name: input_schema(operation) for operation in operations}
        self._writes = digest([[name, self.schemas[name]] for name, one in self.operations.items() if one.writes])

    def deployment_token(self) -> str:
        return hmac.new(deployment_identity().encode(), self._writes.encode(), "sha256").hexdigest()[:16]

    def check_token(self, given: Any) -> None:
        if given != self.deployment_token():
            raise Refusal(
                Code.STALE_CONNECTION,
                "Nothing was saved: deployment_token is missing or not the one in this tool's current definition. "
                "Tell the user to refresh or reconnect TestGraph in their AI app, then try again.",
            )

    def tools(self) -> list[types.Tool]:
        token = {"type": "string", "enum": [self.deployment_token()]}
        tools = []
        for name, operation in self.operations.items():
            schema = self.schemas[name]
            if operation.writes:
                properties = schema["properties"] | {TOKEN: token}
                required = [*schema["required"], TOKEN]
                schema = schema | {"properties": properties, "required": required}
            hints = types.ToolAnnotations(
                title=operation.title,
                read_only_hint=not operation.writes,
                destructive_hint=operation.destructive,
                idempotent_hint=True,
                open_world_hint=False,
            )
            tool = types.Tool(
                name=name,
                title=operation.title,
                description=operation.description,
                input_schema=schema,
                annotations=hints,
            )
            tools.append(tool)
        return tools


def input_schema(operation: Operation) -> dict[str, Any]:
    """Pydantic's schema in the plain form that every client takes: no `$ref`, and no `anyOf` for optional values."""
    full = operation.input.model_json_schema()
    definitions = full.pop("$defs", {})

    def plain(schema: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in schema:
            target = definitions[schema["$ref"].rpartition("/")[2]]
            schema = {key: value for key, value in target.items() if key != "description"} | schema
        choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
        if len(choices) == 1:
            return plain(choices[0] | {key: value for key, value in schema.items() if key != "anyOf"})
        kept = {key: value for key, value in schema.items() if key not in (*_NOISE, "$ref")}
        if "properties" in kept:
            kept["properties"] = {name: plain(one) for name, one in kept["properties"].items()}
        elif kept.get("type") == "object":  # some clients read a bare object as one that must stay empty
            values = schema.get("additionalProperties", True)
            kept["additionalProperties"] = plain(values) if isinstance(values, dict) else True
        if "items" in kept:
            kept["items"] = plain(kept["items"])
        return kept

    schema = plain(full)
    schema.pop("description", None)
    # What is particular to the tool comes first, as models fill arguments in order.
    order = sorted(
        schema["properties"],
        key=lambda name: name in ("source_model", "idempotency_key", "space", "confidence", "reason", "evidence"),
    )
    return schema | {"properties": {name: schema["properties"][name] for name in order}}
