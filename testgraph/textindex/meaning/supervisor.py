"""Keeping one embedder running on this host, however many processes serve."""

import fcntl
import logging
import os
import subprocess
import sys
import threading
import time

from django.conf import settings
from django.db import Error, connection

from testgraph.textindex.meaning.blocks import drop_stale_blocks
from testgraph.textindex.meaning.client import address_file, is_on

logger = logging.getLogger(__name__)
LONGEST_PAUSE = 300
SWEEP_SECONDS = 1


def start_search_by_meaning() -> None:
    """Each process that serves calls this once. It returns at once."""
    if is_on():
        threading.Thread(target=_supervise, name="embedder", daemon=True).start()
        threading.Thread(target=_sweep, name="vectors", daemon=True).start()


def _supervise() -> None:
    """Whoever has the lock runs the embedder. When that process ends, so does its embedder, and the next takes over."""
    with (settings.HOME / "embedder.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        address_file().unlink(missing_ok=True)
        command = [sys.executable, "-P", "-m", "django", "embed", "--serve"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        pause = 1
        while True:
            started = time.monotonic()
            # It ends when its input closes. Our own output may be a protocol's, so it gets none of that.
            with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=sys.stderr) as embedder:
                status = embedder.wait()
            address_file().write_text("")
            pause = 1 if time.monotonic() - started > LONGEST_PAUSE else min(pause * 2, LONGEST_PAUSE)
            time.sleep(pause)
            logger.warning("The embedder ended with the status %s, and is started again.", status)


def _sweep() -> None:
    while True:
        time.sleep(SWEEP_SECONDS)
        try:
            drop_stale_blocks()
        except Error:
            connection.close()
