"""The threads on which MCP calls run, and which call goes next.

Threads that all compute only take the interpreter from each other, which costs a third of the throughput. So one thread
takes call after call, and another joins it only while a call is slow.
"""

import asyncio
import contextvars
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from django.conf import settings
from django.db import connection

T = TypeVar("T")
WRITERS_OF_AN_ACCOUNT = 2
HEAD_START = 0.02  # seconds; most calls are done by then


@dataclass(eq=False)
class _Call:
    work: Callable[[], Any]
    writer: str | None  # the account, if it writes
    outcome: Future[Any] = field(default_factory=Future)
    started: float = 0

    def run(self) -> None:
        if self.outcome.set_running_or_notify_cancel():
            try:
                self.outcome.set_result(self.work())
            except BaseException as error:
                self.outcome.set_exception(error)


class Threads:
    def __init__(self) -> None:
        waits_for_others = connection.vendor == "postgresql" or settings.EMBEDDING_MODEL != "off"
        self.at_once = 2 if waits_for_others else 1
        # Writers can wait long for a lock. They leave threads for readers, and one account's leave some for others.
        self.most_writers = max(1, settings.MCP_THREADS * 3 // 4)
        self.all = [ThreadPoolExecutor(1, thread_name_prefix="mcp") for _ in range(settings.MCP_THREADS)]
        # The last to finish goes next: SQLite drops a connection's page cache whenever another one commits.
        self.idle = list(self.all)
        self.waiting: deque[_Call] = deque()
        self.running: list[_Call] = []
        self.lock = threading.Lock()
        self.next_look: asyncio.TimerHandle | None = None

    async def run(self, work: Callable[[], T], writer: str | None = None) -> T:
        call = _Call(partial(contextvars.copy_context().run, work), writer)  # the context has the log's request id
        with self.lock:
            self.waiting.append(call)
        self._add_a_thread_if_needed()
        return await asyncio.wrap_future(call.outcome)

    def close(self) -> None:
        for thread in self.all:
            thread.shutdown()

    def _add_a_thread_if_needed(self) -> None:
        with self.lock:
            if self.idle and (call := self._start_next()):
                thread = self.idle.pop()
                thread.submit(self._take_calls, thread, call)
        if self.waiting and self.next_look is None:
            self.next_look = asyncio.get_running_loop().call_later(HEAD_START / 2, self._look_again)

    def _look_again(self) -> None:
        self.next_look = None
        self._add_a_thread_if_needed()

    def _take_calls(self, thread: ThreadPoolExecutor, call: _Call | None) -> None:
        while call:
            call.run()
            with self.lock:
                self.running.remove(call)
                if not (call := self._start_next()):
                    self.idle.append(thread)

    def _start_next(self) -> _Call | None:
        """The call that has waited longest, of those that may start now."""
        now = time.monotonic()
        if sum(now - call.started < HEAD_START for call in self.running) >= self.at_once:
            return None
        writers = [call.writer for call in self.running if call.writer is not None]
        has_room = len(writers) < self.most_writers
        for call in self.waiting:
            if call.writer is None or (has_room and writers.count(call.writer) < WRITERS_OF_AN_ACCOUNT):
                self.waiting.remove(call)
                self.running.append(call)
                call.started = now
                return call
        return None
