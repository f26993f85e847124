"""No generated input may produce a 500."""

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.cast import GPT
from tests.harness.client import PlainClient, Refused

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=6), inner, max_size=3),
    max_leaves=6,
)
AWKWARD = [
    ".",
    ">",
    "a > > b",
    " ",
    "\u200b",
    "same_as",
    "is_a",
    "causes",
    "active",
    "0001-01-01T00:00+14:00",
    "9999-12-31",
    "ﷺ" * 300,
    "%",
    "commons",
]


@pytest.fixture(scope="module")
def server(shared_installation):
    with shared_installation.serve("--demo") as running:
        yield running


def fitting(schema, texts):
    """Values that have the schema's shape, so that they get past validation and into the operation."""
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if "properties" in schema:
        parts = {name: fitting(part, texts) for name, part in schema["properties"].items()}
        required = {name: parts.pop(name) for name in schema.get("required", ())}
        few = st.lists(st.sampled_from(sorted(parts)), max_size=2, unique=True) if parts else st.just([])
        return few.flatmap(lambda names: st.fixed_dictionaries(required | {name: parts[name] for name in names}))
    if schema.get("type") == "array":
        return st.lists(fitting(schema["items"], texts), min_size=1, max_size=2)
    by_type = {
        "string": texts,
        "boolean": st.booleans(),
        "integer": st.integers(-1, 30),
        "number": st.floats(0, 5),
        "object": st.dictionaries(texts, texts | JSON, max_size=2),
    }
    return by_type.get(schema.get("type"), JSON)


@pytest.mark.slow
def test_generated_arguments_for_every_tool(server):
    ai = PlainClient(server.mcp_url, server.installation.key("operator", "Fuzz"), GPT)
    known = sorted(
        {
            word
            for word in str([ai.call("list_changes", limit=100), ai.call("list_work")]).split("'")
            if word[3:4] == "_"
        }
    )
    texts = (
        st.sampled_from(known)
        | st.sampled_from([*AWKWARD, "Tram 28", "ferry", "config.py", "Lisbon"])
        | st.text(max_size=12)
    )
    accepted = set()
    for name, tool in ai.tools.items():

        @settings(max_examples=25, phases=["generate"])
        @given(
            fitting(tool["inputSchema"], texts),
            st.dictionaries(st.sampled_from([*tool["inputSchema"]["properties"], "x"]), JSON, max_size=1),
            st.integers(0, 3),
        )
        def call(name, arguments, damage, turn):
            try:
                ai.call(name, **arguments | (damage if turn == 3 else {}))
                accepted.add(name)
            except Refused as refusal:
                assert refusal.code not in ("INTERNAL_ERROR", "STORAGE_FAILED"), server.log[-2_000:]  # noqa: PT017

        call(name)
    assert len(accepted) >= 15


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(server, tmp_path):
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{server.url}/openapi.json",
        "--seed=1",
        "--max-examples=8",
    ]
    command += [
        "--checks=not_a_server_error,response_schema_conformance,content_type_conformance",
        "--phases=fuzzing",
        "--suppress-health-check=all",
    ]
    command += ["--header", f"Authorization: Bearer {server.installation.key('operator', 'Schemathesis')}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-6_000:]
