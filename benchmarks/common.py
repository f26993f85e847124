import argparse
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.harness.server import ROOT, Installation, scratch_database


def options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data", help="the public data sets")
    return parser


@contextmanager
def scratch_installation(**environment):
    """On SQLite, or in a new database of the PostgreSQL server that DATABASE_URL names."""
    with tempfile.TemporaryDirectory() as folder, scratch_database(os.environ.get("DATABASE_URL", "")) as url:
        print(f"Database: {'PostgreSQL' if url else 'SQLite'}")
        yield Installation(Path(folder) / "home", url, **environment)


def wait_until_embedded(ai):
    while (status := ai.call("get_server_info")["search_by_meaning"])["pending"] or status["state"] == "loading":
        if status["state"] == "unavailable":
            raise RuntimeError("The embedding model is unavailable.")
        time.sleep(0.5)


def milliseconds(call, /, *arguments, **named):
    started = time.perf_counter()
    call(*arguments, **named)
    return (time.perf_counter() - started) * 1000


def percentile(values, rank):
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def measured_command(installation, *arguments):
    """Its output, its seconds and its peak memory in MB."""
    started = time.perf_counter()
    command = [*installation.program, *map(str, arguments)]
    with subprocess.Popen(
        command, env=installation.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments[0]} failed: {output}")
    return output.splitlines()[0], time.perf_counter() - started, usage.ru_maxrss / 1024
