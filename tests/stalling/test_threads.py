"""Which MCP call gets a thread. Calls wait on events here, so no result depends on how fast they are."""

import asyncio
import threading

import pytest

from mcp_bridge.threads import WRITERS_OF_AN_ACCOUNT, Threads


@pytest.mark.parametrize("accounts", [1, 30])
def test_writers_that_wait_for_a_lock_leave_threads_for_others(accounts):
    unlocked, started = threading.Event(), []

    def write():
        started.append(1)
        return unlocked.wait(60)

    async def scene(threads):
        writes = [asyncio.ensure_future(threads.run(write, f"account {n % accounts}")) for n in range(30)]
        await asyncio.sleep(0)
        try:
            assert await asyncio.wait_for(threads.run(lambda: "read"), 30) == "read"
            assert len(started) == min(threads.most_writers, accounts * WRITERS_OF_AN_ACCOUNT)
        finally:
            unlocked.set()
        assert await asyncio.gather(*writes) == [True] * 30

    asyncio.run(scene(Threads()))


def test_a_failed_or_abandoned_call_gives_its_thread_back():
    async def scene(threads):
        for _ in range(3 * len(threads.all)):
            with pytest.raises(ZeroDivisionError):
                await threads.run(lambda: 1 / 0, "account")
            abandoned = asyncio.ensure_future(threads.run(int, "account"))
            await asyncio.sleep(0)
            abandoned.cancel()
        assert await asyncio.wait_for(threads.run(lambda: "done", "account"), 30) == "done"

    asyncio.run(scene(Threads()))
