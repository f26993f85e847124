"""The right to write to one SQLite file, or to checkpoint it, which one connection on the machine has at a time."""

import fcntl
import os
import sqlite3
import time
from functools import cache
from typing import IO

FIRST_PAUSE = 0.0005
LONGEST_PAUSE = 0.01
_real_path = cache(os.path.realpath)


def take_turn(database: str, patience: float) -> IO[bytes]:
    """Closing the file ends the turn, and so does the end of the process."""
    path = _real_path(database)
    deadline = time.monotonic() + patience
    # Polling is not fair. Whoever is next holds the turnstile, so an import cannot start its next batch first.
    with _locked(f"{path}-turnstile", deadline):
        return _locked(f"{path}-turn", deadline)


def _locked(path: str, deadline: float) -> IO[bytes]:
    """It polls because `flock` has no time limit, and the holder may be a suspended command."""
    try:
        file = open(path, "ab", buffering=0)  # noqa: SIM115 - the caller closes it
    except OSError as error:
        raise sqlite3.OperationalError(f"cannot open {path}: {error.strerror}") from error
    pause = FIRST_PAUSE
    while not _try_to_lock(file):
        if time.monotonic() >= deadline:
            file.close()
            raise sqlite3.OperationalError("database is locked")
        time.sleep(pause)
        pause = min(pause * 2, LONGEST_PAUSE)
    return file


def _try_to_lock(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
