"""The embedder as a real server runs it, with a toy model behind EMBEDDING_URL."""

import os
import shutil
import signal
from pathlib import Path

import psycopg
import pytest

from testgraph.textindex.meaning.encoder import UnusableModel
from testgraph.textindex.meaning.endpoint import EndpointEncoder
from tests.harness.client import PlainClient
from tests.harness.server import Installation
from tests.search.conftest import eventually, reviews_file, wait_for
from tests.search.toy import toy_vector


@pytest.fixture
def toy(installation, endpoint):
    installation.environment |= {"EMBEDDING_URL": endpoint.url, "EMBEDDING_MODEL": "toy"}
    return installation


def client(server, user="olive"):
    return PlainClient(server.mcp_url, server.installation.key(user, "GPT"), "openai/gpt")


def titles(ai, query, **filters):
    return [hit["title"] for hit in ai.call("search", query=query, **filters)["results"]]


def is_running(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


def test_a_stuck_backlog_delays_no_note_or_query_and_is_resumed_after_a_crash(toy, endpoint, tmp_path):
    rows = [{"subject": "Old", "text": f"slow word{number}"} for number in range(100)]
    toy.run("import_reviews", reviews_file(tmp_path, rows), "--user", "olive")
    with toy.serve(*(["--workers", "2"] if toy.environment["DATABASE_URL"] else [])) as server:
        ai = client(server)
        eventually(lambda: any("Old: slow" in request["input"][0] for request in endpoint.requests))
        ai.call("save_experience", subject="Miso", text="Our cat.")
        wait_for(ai, pending=100)
        assert titles(ai, "pet") == ["Miso"]

        [embedder] = server.embedder_ids()
        os.kill(embedder, signal.SIGKILL)
        assert titles(ai, "cat") == ["Miso"]
        endpoint.go.set()
        wait_for(ai)
        [embedder] = server.embedder_ids()
    eventually(lambda: not is_running(embedder))


@pytest.mark.slow
def test_an_endpoint_that_is_down_is_waited_for_and_another_model_starts_again(toy, endpoint):
    endpoint.status = 503
    with toy.serve() as server:
        ai = client(server)
        ai.call("save_experience", subject="Miso", text="Our cat.")
        wait_for(ai, "unavailable", pending=1)
        endpoint.status = 200
        wait_for(ai)
        endpoint.status = 503
        assert "unavailable" in ai.call("search", query="cat")["next"]
        endpoint.status = 200
        wait_for(ai)
        assert "status 503" in server.log
    toy.environment["EMBEDDING_MODEL"] = "another"
    with toy.serve() as server:
        ai = client(server)
        wait_for(ai)
        assert titles(ai, "pet") == ["Miso"]
    assert [one["model"] for one in endpoint.requests if one["input"] == ["Miso: Our cat."]] == ["toy", "another"]


@pytest.mark.slow
def test_a_missing_model_stops_nothing_even_under_a_long_path(sqlite_installation, tmp_path):
    home = shutil.copytree(sqlite_installation.home, tmp_path / ("long" * 30))
    with Installation(home, EMBEDDING_MODEL=str(tmp_path / "nowhere")).serve() as server:
        ai = client(server)
        ai.call("save_experience", subject="Miso", text="Our cat.")
        wait_for(ai, "unavailable", pending=1)
        assert titles(ai, "cat") == ["Miso"]
        eventually(lambda: "folder that does not exist" in server.log)
    shutil.copytree(home, tmp_path / "copy")


@pytest.mark.slow
def test_a_large_space_is_searched_through_pgvector_or_without_it(toy, tmp_path):
    if not (url := toy.environment["DATABASE_URL"]):
        pytest.skip("It needs PostgreSQL.")
    toy.environment["PGVECTOR_FROM_ROWS"] = "2000"
    closer = [{"subject": f"Near {n % 9}", "text": f"cat cat word{n}", "rating": 1} for n in range(700)]
    passing = [{"subject": f"Far {n % 9}", "text": f"other{n}", "rating": 5} for n in range(700)]
    wanted = {"subject": "Miso", "text": "Our old grey cat.", "rating": 5}
    rows = [*closer, wanted, {"subject": "Cacilhas", "text": "ferry"}, *passing]
    toy.run("import_reviews", reviews_file(tmp_path, rows), "--user", "olive")
    assert "Embedded 1,402 rows" in toy.run("embed").stdout
    with toy.serve() as server:
        ai = client(server)
        wait_for(ai)
        assert (titles(ai, "boat")[0], titles(ai, "pet", min_rating=4)[0]) == ("Cacilhas", "Miso")
        assert titles(client(server, "sam"), "boat") == []
        ai.call("save_experience", subject="Dr Reis", text="dentist")
        wait_for(ai)
        assert titles(ai, "teeth")[0] == "Dr Reis"

    def count(statement):
        with psycopg.connect(url) as database:
            return database.execute(statement).fetchone()[0]

    if not count("SELECT count(*) FROM pg_available_extensions WHERE name = 'vector'"):
        assert "Every vector is scored" in toy.run("embed").stderr
        return
    scans = "SELECT sum(idx_scan) FROM pg_stat_user_indexes WHERE indexrelname LIKE 'textindex_nearest%'"
    eventually(lambda: count(scans))
    toy.environment["EMBEDDING_MODEL"] = "another"
    assert "Embedded 1,403 rows" in toy.run("embed").stdout


def test_the_endpoint_gets_the_model_and_key_and_may_refuse_one_text(endpoint):
    vectors = EndpointEncoder(f"{endpoint.url}/", "toy", "secret").embed_texts(["cat", "forbidden", "ferry"])
    assert endpoint.requests[0] == {
        "path": "/v1/embeddings",
        "key": "Bearer secret",
        "model": "toy",
        "input": ["cat", "forbidden", "ferry"],
    }
    assert (vectors[2] == pytest.approx(toy_vector("ferry", "toy"), abs=1e-5), vectors[1].any()) == (True, False)


@pytest.mark.parametrize(
    ("status", "reply"),
    [(400, None), (401, None), (302, None), (200, b"<html>"), (200, b'{"data": []}'), (200, b'{"data": [1]}')],
)
def test_an_endpoints_bad_answer_is_a_plain_failure(endpoint, status, reply):
    endpoint.status, endpoint.reply = status, reply
    with pytest.raises(UnusableModel, match="EMBEDDING_URL"):
        EndpointEncoder(endpoint.url, "toy", "").embed_texts(["cat"])
