"""A search at a million experiences, beside the same at 100,000. Both sizes serve at once, and take turns."""

import os
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import psycopg

from benchmarks.common import milliseconds, options, percentile, wait_until_embedded
from benchmarks.speed import Reviews, load, megabytes_of
from tests.harness.client import PlainClient
from tests.harness.server import ROOT, Installation

ROUNDS = 6


def kept_installation(folder, size, **environment):
    if url := os.environ.get("DATABASE_URL", ""):
        with psycopg.connect(url, autocommit=True) as admin, suppress(psycopg.errors.DuplicateDatabase):
            admin.execute(f"CREATE DATABASE testgraph_benchmark_{size}")
        url = urlsplit(url)._replace(path=f"/testgraph_benchmark_{size}").geturl()
    (folder / str(size)).mkdir(parents=True, exist_ok=True)
    return Installation(folder / str(size) / "home", url, **environment)


def prepare(installation, reviews, size, *, with_vectors):
    """It takes long, so a later run finds it done."""
    key, loaded = installation.key("bench", "Benchmark"), installation.home.parent / "loaded"
    if not loaded.exists():
        load(installation, reviews, 0, size)
        loaded.touch()
    if with_vectors:
        generating = [sys.executable, "-m", "benchmarks.generated_vectors"]
        subprocess.run(generating, env=installation.environment, cwd=ROOT, check=True)
    return key


def compare(servers, clients, reviews, subject_type):
    searches = [(group, query) for group, queries in reviews.queries.items() for query in queries]
    small, large = times = [defaultdict(list) for _ in clients]
    for turn, (group, query) in enumerate(searches * ROUNDS):
        for ai, own in zip(clients, times, strict=True):
            taken = milliseconds(ai.call, "search", query=query, subject_type=subject_type)
            for name in ("all", group) if turn >= len(searches) else ():  # the first round warms up
                own[name].append(taken)
    print(f"Of the type {subject_type}:" if subject_type else "Without a filter:")
    for group in small:
        before, after = median(small[group]), median(large[group])
        print(f"  {group}: {before:.1f} ms and {after:.1f} ms, {after / before:.2f} times")
    print(f"  p95: {percentile(small['all'], 95):.0f} ms and {percentile(large['all'], 95):.0f} ms")
    print("  Peak memory of the worker so far:", *(f"{megabytes_of(one.worker_ids()[0]):.0f} MB" for one in servers))


def main():
    parser = options(__doc__)
    parser.add_argument("folder", type=Path, help="keeps the data between runs; use another for each database")
    parser.add_argument("--sizes", type=int, nargs=2, default=[100_000, 1_000_000])
    parser.add_argument("--meaning", action="store_true", help="with the default model, and generated vectors")
    arguments = parser.parse_args()
    reviews, model = Reviews(arguments.data), "" if arguments.meaning else "off"
    installations = [kept_installation(arguments.folder, size, EMBEDDING_MODEL=model) for size in arguments.sizes]
    keys = [
        prepare(installation, reviews, size, with_vectors=arguments.meaning)
        for installation, size in zip(installations, arguments.sizes, strict=True)
    ]
    with ExitStack() as stack:
        servers = [stack.enter_context(installation.serve("--workers", "1")) for installation in installations]
        clients = [PlainClient(server.mcp_url, key) for server, key in zip(servers, keys, strict=True)]
        for ai in clients if arguments.meaning else ():
            wait_until_embedded(ai)
        for subject_type in (None, "bread"):
            compare(servers, clients, reviews, subject_type)


if __name__ == "__main__":
    main()
