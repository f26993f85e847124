import json
import time

import pytest

from evidence.search.embedder import Embedder
from evidence.search.embedding import adopt_model
from testgraph.textindex.meaning.client import State, address_file
from testgraph.textindex.meaning.model import Model
from testgraph.textindex.meaning.service import QueryService
from tests.cast import command
from tests.search.toy import ToyEncoder, ToyEndpoint


class Meaning:
    """Search by meaning in the test's own process. Nothing is embedded until the test says so."""

    def __init__(self):
        self.service = QueryService()
        self.use(ToyEncoder())

    def use(self, encoder):
        self.encoder = encoder
        self.model = self.service.model = Model(encoder)
        self.embedder = Embedder(self.model)
        adopt_model(self.model.identity)
        self.service.report(State.READY)

    def embed(self):
        """Embeds all that waits, and returns the texts that the model was given."""
        self.encoder.texts = []
        while self.embedder.embed_new() or self.embedder.embed_backlog():
            pass
        return self.encoder.texts


@pytest.fixture
def meaning(store, settings):
    settings.EMBEDDING_MODEL = "toy"
    made = Meaning()
    yield made
    made.service.shutdown()
    made.service.server_close()
    made.service.remove_socket()
    address_file().unlink()


@pytest.fixture
def endpoint():
    with ToyEndpoint() as running:
        yield running


@pytest.fixture
def load(tmp_path):
    def load(rows, *options):
        command("import_reviews", reviews_file(tmp_path, rows), *(options or ("--user", "olive")))

    return load


def reviews_file(folder, rows):
    path = folder / "reviews.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return outcome


def wait_for(ai, state="ready", pending=0, seconds=90):
    wanted = {"state": state, "pending": pending}
    eventually(lambda: ai.call("get_server_info")["search_by_meaning"] == wanted, seconds)
