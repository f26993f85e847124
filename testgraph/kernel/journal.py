"""Log entries that found SQLite's one writer busy. Each is a file beside the database until a write takes it in."""

import json
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db import connections

from testgraph.kernel import sql


def add(entry: dict[str, Any]) -> None:
    """It is on disk when this returns."""
    (folder := Path(_folder())).mkdir(mode=0o700, exist_ok=True)
    name = f"{time.time_ns()}-{secrets.token_hex(4)}"
    with (draft := folder.with_name(f"{folder.name}.{name}")).open("w") as file:
        json.dump(entry, file)
        file.flush()
        os.fsync(file.fileno())
    draft.rename(folder / name)
    os.fsync(descriptor := os.open(folder, os.O_RDONLY))
    os.close(descriptor)


def names() -> list[str]:
    if sql.on_sqlite():
        with suppress(FileNotFoundError):
            return sorted(os.listdir(_folder()))
    return []


def read(names: list[str]) -> list[dict[str, Any]]:
    entries = []
    for name in names:
        with suppress(FileNotFoundError):  # the write before this one has only now removed it
            entries.append(json.loads(Path(_folder(), name).read_bytes()))
    return entries


def remove(names: list[str]) -> None:
    for name in names:
        Path(_folder(), name).unlink(missing_ok=True)


def _folder() -> str:
    return f"{connections['default'].settings_dict['NAME']}-reads"
