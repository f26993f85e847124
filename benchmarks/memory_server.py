"""The official MCP memory server, over its own transport, stdio."""

import json
import os
import subprocess
from collections import defaultdict

from tests.harness.server import NODE_PROGRAMS


class MemoryServer:
    def __init__(self, path, reviews):
        observations = defaultdict(list)
        for review in reviews:
            observations[review["subject"], review["type"]].append(review["text"])
        entities = (
            {"type": "entity", "name": name, "entityType": kind, "observations": texts}
            for (name, kind), texts in observations.items()
        )
        path.write_text("\n".join(map(json.dumps, entities)))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(
            [NODE_PROGRAMS / "mcp-server-memory"], env=os.environ | {"MEMORY_FILE_PATH": str(path)}, **pipes
        )
        self._request(
            "initialize",
            protocolVersion="2025-11-25",
            capabilities={},
            clientInfo={"name": "benchmark", "version": "1"},
        )

    def save(self, review):
        entity = {"name": review["subject"], "entityType": review["type"], "observations": [review["text"]]}
        self._request("tools/call", name="create_entities", arguments={"entities": [entity]})

    def search(self, query):
        self._request("tools/call", name="search_nodes", arguments={"query": query})

    def _request(self, method, **params):
        self.process.stdin.write(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"
        )
        self.process.stdin.flush()
        line = self.process.stdout.readline()  # not parsed: a reply can be the whole graph, and that is our cost
        if b'"result"' not in line[:60] or b'"isError":true' in line[-100:]:
            raise RuntimeError(line[:300])

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
