"""The short way for tool calls answers as the SDK does. An unknown member sends a message the SDK's way."""

import asyncio
import json
import random

import httpx2
from mcp.server.transport_security import TransportSecurityMiddleware
from starlette.requests import Request

from mcp_bridge.plain_calls import plain_call
from tests.cast import GPT
from tests.harness.client import PlainClient

HEADERS = {
    "MCP-Protocol-Version": ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", None, "2026-07-28", "1999"],
    "Content-Type": ["application/json", "application/json; charset=utf-8", "text/plain"],
    "Accept": ["application/json, text/event-stream", "*/*", "text/html"],
    "Origin": [None, "https://elsewhere.test"],
}
MEMBERS = {"jsonrpc": ["2.0", "1.0"], "id": [1, "a", "7", 2**70, -1, 1.5, True, None]}
PARAMS = {
    "name": ["search", "recall", "fetch", "save_experience", "nothing", 3],
    "arguments": [{"query": 'ferry "é" \u2028'}, {}, {"limit": 1e400}, {"limit": "x"}, None, []],
    "_meta": [{}, {"progressToken": 1, "other": {"a": 1}}, {"progressToken": []}, None, 3],
}


def usually_the_first(rng, choices):
    return {name: values[0] if rng.random() < 0.7 else rng.choice(values) for name, values in choices.items()}


def test_both_ways_give_the_same_answer(server):
    key = server.installation.key("plain", "AI")
    PlainClient(server.mcp_url, key, GPT).call("save_experience", subject="Ferry", text="Olá, 2.50 €", rating=4.5)
    rng, results = random.Random(0), 0
    with httpx2.Client(trust_env=False, headers={"Authorization": f"Bearer {key}"}) as http:
        for _ in range(200):
            headers = {name: value for name, value in usually_the_first(rng, HEADERS).items() if value}
            message = usually_the_first(rng, MEMBERS) | {
                "method": "tools/call",
                "params": usually_the_first(rng, PARAMS),
            }
            short, long = (
                http.post(server.mcp_url, content=json.dumps(one), headers=headers)
                for one in (message, message | {"unknown": 1})
            )
            assert (short.status_code, short.headers.get("content-type")) == (
                long.status_code,
                long.headers.get("content-type"),
            ), message
            assert short.text == long.text or short.json() == long.json(), message
            results += "structuredContent" in short.text
    assert results > 40


def test_only_a_message_without_unknown_members_goes_the_short_way():
    headers = [(b"content-type", b"application/json"), (b"accept", b"*/*")]
    request = Request({"type": "http", "method": "POST", "headers": headers})
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "search"}}
    calls = [
        asyncio.run(plain_call(request, json.dumps(one).encode(), TransportSecurityMiddleware()))
        for one in (message, message | {"unknown": 1})
    ]
    assert [call and call.params.name for call in calls] == ["search", None]
