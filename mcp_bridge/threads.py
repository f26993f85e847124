"""The threads on which MCP calls run, and who gets one next."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import connection

T = TypeVar("T")
WRITERS_OF_AN_ACCOUNT = 2
HEAD_START = 0.02  # seconds; most calls are done by then


class Threads:
    def __init__(self) -> None:
        # The last to finish goes next: SQLite drops a connection's page cache whenever another one commits.
        self.idle: asyncio.LifoQueue[ThreadPoolExecutor] = asyncio.LifoQueue()
        self.all = [ThreadPoolExecutor(1, thread_name_prefix="mcp") for _ in range(settings.MCP_THREADS)]
        for thread in self.all:
            self.idle.put_nowait(thread)
        # Threads that all compute only take the interpreter from each other, which costs a third of the throughput.
        waits_for_others = connection.vendor == "postgresql" or settings.EMBEDDING_MODEL != "off"
        self.starting = asyncio.Semaphore(2 if waits_for_others else 1)
        self.entrance = asyncio.Lock()
        # Writers can wait long for a lock. They leave threads for readers, and one account's leave some for others.
        self.writers = asyncio.Semaphore(max(1, settings.MCP_THREADS * 3 // 4))
        self.writers_of: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def run(self, work: Callable[[], T]) -> T:
        return await (await self._start(work))

    async def admit(self, check: Callable[[], T]) -> T:
        """New requests line up apart, so that an admitted one does not wait for all the others a second time."""
        async with self.entrance:
            running = await self._start(check)
        return await running

    async def write(self, account_id: str, work: Callable[[], T]) -> T:
        own = self.writers_of.setdefault(account_id, asyncio.Semaphore(WRITERS_OF_AN_ACCOUNT))
        async with own, self.writers:
            return await self.run(work)

    def close(self) -> None:
        for thread in self.all:
            thread.shutdown()

    async def _start(self, work: Callable[[], T]) -> Awaitable[T]:
        """The next call starts when this one is done, or has had its head start."""
        async with self.starting:
            thread = await self.idle.get()
            # The context carries the request id into the log.
            running = asyncio.get_running_loop().run_in_executor(thread, contextvars.copy_context().run, work)
            running.add_done_callback(lambda _: self.idle.put_nowait(thread))
            await asyncio.wait([running], timeout=HEAD_START)
        return asyncio.shield(running)  # a call that is cancelled keeps its thread until it ends
