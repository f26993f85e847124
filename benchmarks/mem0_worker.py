"""Embedded Mem0, given its vectors, in an environment of its own. `other_memory` writes its job and runs it."""

import json
import os
import sys
import time
import uuid
from pathlib import Path

folder = Path(sys.argv[1])
os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder)}

import numpy as np  # noqa: E402
from mem0 import Memory  # noqa: E402 - it reads the environment as it is imported

job = json.loads((folder / "job.json").read_text())
matrix = np.load(folder / "vectors.npy")
vectors = dict(zip(job["embedded"], matrix, strict=True))


class GivenVectors:
    def embed(self, text, memory_action=None):
        return vectors[text.strip()].tolist()


never_called = {"api_key": "none", "openai_base_url": "http://127.0.0.1:9"}
store = {"path": str(folder / "qdrant"), "embedding_model_dims": matrix.shape[1]}
memory = Memory.from_config(
    {
        "vector_store": {"provider": "qdrant", "config": store},
        "llm": {"provider": "openai", "config": never_called},
        "embedder": {"provider": "openai", "config": never_called},
    }
)
memory.embedding_model = GivenVectors()

answers = []
for user, texts, queries in job["users"]:
    if job["in_bulk"]:
        for start in range(0, len(texts), 1000):
            batch = texts[start : start + 1000]
            memory.vector_store.insert(
                [memory.embedding_model.embed(text) for text in batch],
                [{"data": text, "user_id": user, "number": start + n} for n, text in enumerate(batch)],
                [str(uuid.uuid4()) for _ in batch],
            )
    else:
        for number, text in enumerate(texts):
            memory.add(text, user_id=user, infer=False, metadata={"number": number})
    for query in queries:
        started = time.perf_counter()
        results = memory.search(query, filters={"user_id": user}, top_k=10)["results"]
        taken = (time.perf_counter() - started) * 1000
        answers.append({"numbers": [one["metadata"]["number"] for one in results], "milliseconds": taken})
(folder / "answers.json").write_text(json.dumps(answers))
