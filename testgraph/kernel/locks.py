"""Transactions and locks: the one place where SQLite and PostgreSQL differ.

Writes to one space run one at a time. A status depends on merges, types and relations all over its space, so finer
locks would let two writes each miss the other. Different spaces write in parallel on PostgreSQL.
"""

import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

from django.db import connections, transaction

from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.sql import on_sqlite, select, together

_SPACE, _ALL_SPACES, _NAMED = 1, 2, 3
MIGRATING, BUILDING_AN_INDEX = 0, 1  # for the PostgreSQL backend's `lock_across_transactions`
_sqlite_queue = threading.Lock()
AS_A_WRITE_BEGINS: list[Callable[[], None]] = []  # on SQLite, in its transaction


class Busy(Exception):
    """SQLite's one writer is someone else."""


@contextmanager
def write_transaction(*, wait: bool = True) -> Iterator[None]:
    """Without `wait`, it raises `Busy` instead."""
    connection: Any = connections["default"]
    with ExitStack() as stack:
        if connection.vendor != "sqlite" or connection.in_atomic_block:
            stack.enter_context(transaction.atomic())
            yield
            return
        if not _sqlite_queue.acquire(blocking=wait):  # so that only one thread of a process polls for its turn
            raise Busy
        stack.callback(_sqlite_queue.release)
        with nullcontext() if wait else connection.without_waiting(Busy):
            stack.enter_context(transaction.atomic())
        for step in AS_A_WRITE_BEGINS:
            step()
        yield


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Let several queries see one state of the database, without making any writer wait."""
    connection: Any = connections["default"]
    if connection.in_atomic_block:
        yield
        return
    with connection.only_reading(), transaction.atomic():
        yield


@contextmanager
def log_transaction(*, durable: bool) -> Iterator[None]:
    """For a block that only inserts. It waits for no writer, and raises `Busy` instead."""
    connection: Any = connections["default"]
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        with together():  # one statement, so it needs no transaction around it
            yield
        return
    with nullcontext() if durable else connection.without_syncing(), write_transaction(wait=False):
        yield


def lock_space(space_id: str) -> None:
    # Lock order: the space, then all spaces. A write that reaches into a second space can deadlock; it is retried.
    if space_id == COMMONS_ID:
        _advisory("pg_advisory_xact_lock(%s, %s)", _SPACE, _number(space_id))
    else:
        both = "pg_advisory_xact_lock(%s, %s), pg_advisory_xact_lock_shared(%s, 0)"
        _advisory(both, _SPACE, _number(space_id), _ALL_SPACES)


def lock_all_spaces() -> None:
    """Wait for every private write to end. A change in the commons does this before it re-settles other spaces."""
    _advisory("pg_advisory_xact_lock(%s, 0)", _ALL_SPACES)


def lock_name(name: str) -> None:
    _advisory("pg_advisory_xact_lock(%s, %s)", _NAMED, _number(name))


def _number(name: str) -> int:
    return zlib.crc32(name.encode()) >> 1


def _advisory(calls: str, *params: int) -> None:
    if not on_sqlite():  # SQLite has one writer anyway
        select(f"SELECT {calls}", params)
