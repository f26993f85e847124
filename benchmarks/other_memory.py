"""Running Mem0 beside us, with `infer=False` and its telemetry off."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np


def ask_mem0(python, users, vectors, *, in_bulk=False):
    """`users` has each one's name, texts and queries. For each query: the numbers of ten texts, and the time taken."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job = {"users": users, "embedded": [text.strip() for text in vectors], "in_bulk": in_bulk}
        (folder / "job.json").write_text(json.dumps(job))
        np.save(folder / "vectors.npy", np.array(list(vectors.values()), np.float32))
        done = subprocess.run([python, "-P", Path(__file__).with_name("mem0_worker.py"), folder], capture_output=True)
        if done.returncode:
            raise RuntimeError(done.stderr.decode()[-2000:])
        return json.loads((folder / "answers.json").read_text())
