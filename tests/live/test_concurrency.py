"""Several clients and processes at once, and what is left when they are cut off."""

import json
import os
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

import httpx2
import pytest

from tests.cast import CLAUDE, GPT
from tests.conftest import missing, program
from tests.harness.client import PlainClient, Refused
from tests.harness.postgres import Cluster, find_programs
from tests.harness.server import Installation


def at_once(work, items):
    items = list(items)
    gate = threading.Barrier(len(items))
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(lambda item: (gate.wait(), work(item))[1], items))


def every(ai, tool, name, **arguments):
    cursor = None
    while True:
        page = ai.call(tool, **arguments, cursor=cursor)
        yield from page[name]
        if not (cursor := page["next_cursor"]):
            return


@pytest.fixture(scope="module")
def writers(shared_installation):
    """Eight clients of two voices, spread over two server processes on one database."""
    keys = [shared_installation.key("crowd", label) for label in "AB"]
    with shared_installation.serve() as first, shared_installation.serve() as second:
        yield [PlainClient((first, second)[n // 4].mcp_url, keys[n % 2], (GPT, CLAUDE)[n % 2]) for n in range(8)]


@pytest.mark.slow
def test_four_hundred_saves_from_two_processes_survive_a_restart_and_no_change_is_skipped(installation):
    key, watcher_key, listed = installation.key("ada", "A"), installation.key("ada", "B"), []
    with installation.serve() as first, installation.serve() as second, ThreadPoolExecutor(1) as pool:

        def write(number):
            ai = PlainClient((first, second)[number % 2].mcp_url, key, GPT)
            return [
                ai.call("save_experience", subject=f"S{n % 7}", text=f"{number} {n}", subject_type="a > b")
                for n in range(50)
            ]

        writing, watcher, cursor, more = (
            pool.submit(at_once, write, range(8)),
            PlainClient(first.mcp_url, watcher_key),
            None,
            True,
        )
        while more:
            finished = writing.done()
            page = watcher.call("list_changes", cursor=cursor)
            listed, cursor, more = listed + page["items"], page["next_cursor"], page["has_more"] or not finished
        saved = [reply for replies in writing.result() for reply in replies]
        first.kill()
        second.kill()
    assert (
        [item["sequence"] for item in listed]
        == sorted(reply["receipt"]["sequence"] for reply in saved)
        == list(range(1, 401))
    )
    with installation.serve() as server:
        hits = every(PlainClient(server.mcp_url, key), "search", "results", limit=200)
        assert sorted(hit["id"] for hit in hits) == sorted(reply["experience_id"] for reply in saved)


def test_the_same_new_subject_and_claim_eight_times_at_once_is_one_of_each(writers):
    replies = at_once(
        lambda ai: ai.call("save_experience", subject="Race", text="Same.", subject_type="x > y"), writers
    )
    assert [len({reply[name] for reply in replies}) for name in ("subject_id", "claim_id", "experience_id")] == [
        1,
        1,
        2,
    ]
    assert len(writers[0].call("fetch", id=replies[0]["claim_id"])["metadata"]["stances"]) == 2


def test_one_idempotency_key_eight_times_at_once_is_one_write(writers):
    replies = at_once(lambda ai: ai.call("save_experience", subject="Once", text="T", idempotency_key="k"), writers)
    assert len({reply["receipt"]["id"] for reply in replies}) == 2


def test_racing_opposite_edges_make_no_cycle(writers):
    def relate(job):
        ai, source, target = job
        try:
            return ai.call("set_type_relationship", source_type=source, relation="is_a", target_type=target)["status"]
        except Refused as refusal:
            return refusal.code

    for number in range(15):
        a, b = f"a{number}", f"b{number}"
        assert sorted(at_once(relate, [(writers[0], a, b), (writers[7], b, a)])) == ["CYCLE", "proposed"]


def test_two_accounts_writing_at_once_never_find_each_others_words(writers, shared_installation):
    def work(word):
        ai = PlainClient(writers[0].url, shared_installation.key(word, "A"), GPT)
        seen = [
            ai.call("save_experience", subject=f"Thing {n} {word}", text=word, subject_type=f"kind {word}")
            for n in range(20)
        ]
        seen += [
            ai.call("search", query="plugh xyzzy"),
            ai.call("resolve_subject", name="Thing 1"),
            ai.call("vocabulary_index"),
            ai.call("list_changes"),
        ]
        return json.dumps(seen)

    one, other = at_once(work, ["plugh", "xyzzy"])
    assert ("xyzzy" in one, "plugh" in other, "plugh" in one) == (False, False, True)


@pytest.mark.slow
def test_the_rate_limit_is_shared_by_all_processes(installation):
    installation.environment["RATE_LIMIT"] = "4"
    headers = {"Authorization": f"Bearer {installation.key('ada', 'A')}"}
    with installation.serve() as first, installation.serve() as second:
        statuses = [
            httpx2.get(f"{server.url}/api/v2/search", headers=headers, trust_env=False).status_code
            for server in (first, second) * 3
        ]
        refusal = httpx2.post(second.mcp_url, headers=headers, json={}, trust_env=False)
    assert (statuses, refusal.status_code, int(refusal.headers["Retry-After"]) > 0) == (
        [200] * 4 + [429] * 2,
        429,
        True,
    )


class History:
    """Clients that note what they were told. One whose call was cut off repeats it with the same key."""

    def __init__(self, servers, key):
        self.servers, self.key, self.stop = servers, key, threading.Event()
        self.acknowledged, self.refused, self.retried = {}, set(), set()

    def client(self, name):
        ai = [PlainClient(server.mcp_url, self.key, GPT) for server in self.servers]
        for number in count():
            if self.stop.is_set():
                return
            text = f"{name}-{number}"
            call = {
                "subject": f"S{number % 5}",
                "text": text,
                "idempotency_key": text,
                "subject_type": "a > b",
                "facts": {text: 1},
            }
            call |= {"evidence": ["exp_" + "1" * 22]} if number % 10 == 9 else {}
            for attempt in range(600):
                try:
                    self.acknowledged[text] = ai[(number + attempt) % len(ai)].call("save_experience", **call)
                    break
                except Refused as refusal:
                    assert refusal.code != "INTERNAL_ERROR"  # noqa: PT017
                    if refusal.code != "OUTCOME_UNKNOWN" and not attempt:
                        self.refused.add(text)
                        break
                    if refusal.code == "INVALID_EVIDENCE":
                        break
                except OSError:
                    pass
                self.retried.add(text)
                time.sleep(0.1)
            else:
                raise AssertionError("the servers never came back")

    def wait_for_progress(self):
        goal, deadline = len(self.acknowledged) + 25, time.monotonic() + 90
        while len(self.acknowledged) < goal:
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.mark.slow
def test_every_acknowledged_write_is_there_once_whatever_is_killed(tmp_path, install):
    with ExitStack() as stack:
        cluster = None
        if os.environ.get("DATABASE_URL", "").startswith("postgres"):
            cluster = stack.enter_context(Cluster() if find_programs() else missing("PostgreSQL's server"))
        installation = Installation(tmp_path / "home", cluster.url) if cluster else stack.enter_context(install())
        key = installation.key("ada", "A")
        servers = [stack.enter_context(installation.serve("--workers", "1")) for _ in range(2)]
        history, pool = History(servers, key), stack.enter_context(ThreadPoolExecutor(6))
        clients = [pool.submit(history.client, name) for name in "abcdef"]
        try:
            for turn in range(4):
                history.wait_for_progress()
                if cluster and turn % 2:
                    cluster.crash_and_restart()
                else:
                    for pid in servers[turn // 2].worker_ids():
                        os.kill(pid, signal.SIGKILL)
            history.wait_for_progress()
        finally:
            history.stop.set()
        for client in clients:
            client.result()
        stored = Counter(
            hit["snippet"] for hit in every(PlainClient(servers[0].mcp_url, key), "search", "results", limit=200)
        )
        assert stored == dict.fromkeys(history.acknowledged, 1)
        assert history.refused
        assert history.retried & history.acknowledged.keys()
        last = max(
            (reply["receipt"] for reply in history.acknowledged.values()), key=lambda receipt: receipt["sequence"]
        )
        assert last["sequence"] == len(stored)
        assert installation.run("verify", "--receipt", json.dumps(last)).stdout.startswith("OK")


@pytest.mark.slow
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(sqlite_installation):
    installation = sqlite_installation
    key, plain, saved = installation.key("ada", "A"), installation.program, []
    installation.program = [program("prlimit"), f"--fsize={2 << 20}", *plain]  # no file may grow past this
    with installation.serve() as server:
        ai = PlainClient(server.mcp_url, key, GPT)
        with pytest.raises(Refused, match=r"^STORAGE_FAILED: .*disk.* nothing was saved"):
            saved.extend(
                ai.call("save_experience", subject="S", text=f"{n} " * 20_000)["experience_id"] for n in range(500)
            )
    installation.program = plain
    with installation.serve() as server:
        assert (
            {hit["id"] for hit in every(PlainClient(server.mcp_url, key), "search", "results")} == set(saved) != set()
        )
    assert installation.run("verify").stdout.startswith("OK")


@pytest.mark.slow
def test_a_stopping_server_finishes_the_calls_in_flight(installation):
    key = installation.key("ada", "A")
    with installation.serve() as server, ThreadPoolExecutor(1) as pool:
        ai = PlainClient(server.mcp_url, key, GPT)
        relations = [{"source": f"from {n}", "relation": "causes", "target": f"to {n}"} for n in range(200)]
        ai.send("relate_subjects", relations=relations)
        time.sleep(0.05)
        pool.submit(server.stop)
        assert ai.receive()["receipt"]["sequence"] == 1
