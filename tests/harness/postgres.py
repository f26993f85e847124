"""A throw-away PostgreSQL on loopback. `python -m harness.postgres COMMAND...` runs tests with its DATABASE_URL."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.harness.server import free_port


def find_programs():
    if folder := os.environ.get("POSTGRES_PROGRAMS"):
        return Path(folder)
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: int(path.parts[-3]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).parent if initdb else None


class Cluster:
    def __init__(self, *settings):
        self.programs, self.folder, port = find_programs(), Path(tempfile.mkdtemp(prefix="testgraph-pg-")), free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.options = " ".join(
            f"-c {one}"
            for one in (f"port={port}", "listen_addresses=127.0.0.1", "unix_socket_directories=''", *settings)
        )
        self.url = f"postgres://postgres@127.0.0.1:{port}/postgres"

    def __enter__(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")
        self._start()
        return self

    def __exit__(self, *error):
        self._run("pg_ctl", "stop", "--mode=immediate")
        shutil.rmtree(self.folder)

    def crash_and_restart(self):
        self._run("pg_ctl", "stop", "--mode=immediate")
        self._start()

    def _start(self):
        self._run("pg_ctl", "start", "--log", self.folder / "log", "--options", self.options)

    def _run(self, program, *arguments):
        command = [self.programs / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, check=True, user=self.user, cwd=self.folder, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    with Cluster("max_connections=300", "fsync=off") as cluster:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": cluster.url}))
