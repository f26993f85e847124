"""The one process of a host that holds the model. It embeds queries, new notes and the backlog side by side."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.db import DatabaseError, connection

from evidence.models import SearchRow
from evidence.search.embedding import ModelChanged, adopt_model, embed_waiting
from testgraph.kernel import sql
from testgraph.textindex.meaning.client import State
from testgraph.textindex.meaning.encoder import UnusableModel
from testgraph.textindex.meaning.large import index_large_spaces
from testgraph.textindex.meaning.model import Model, load_model
from testgraph.textindex.meaning.service import QueryService
from testgraph.textindex.models import IndexVersion
from testgraph.textindex.queries import index_version

logger = logging.getLogger(__name__)
ROWS_AT_ONCE = 64
NEW_ROWS_AT_ONCE = 16
# Pauses, in seconds
NEW_ROWS_PAUSE = 0.2
BACKLOG_PAUSE = 0.5
INDEXING_PAUSE = 10
FAILURE_PAUSE = 2
LONGEST_LOADING_PAUSE = 600


class Embedder:
    def __init__(self, model: Model) -> None:
        self.model = model
        threads = min(max((os.cpu_count() or 1) - 1, 1), 4)  # one core is left to the server
        self.background = ThreadPoolExecutor(threads, "backlog", initializer=_lower_priority)

    def embed_new(self) -> int:
        return embed_waiting(self.model.identity, self.model.embed_texts, SearchRow.Urgency.NOW, NEW_ROWS_AT_ONCE)

    def embed_backlog(self) -> int:
        for urgency in (SearchRow.Urgency.SOON, SearchRow.Urgency.BACKLOG):
            if count := embed_waiting(self.model.identity, self._in_background, urgency, ROWS_AT_ONCE):
                return count
        return 0

    def _in_background(self, texts: Sequence[str]) -> list[bytes]:
        """Only the model runs at a low priority. A thread that holds a lock must not be kept waiting."""
        batches = self.background.map(self.model.embed_texts, sql.batches(texts, self.model.encoder.batch_size))
        return [vector for batch in batches for vector in batch]


def serve() -> None:
    """Runs until standard input closes, which it does when the server that started this process ends."""
    service = QueryService()
    threading.Thread(target=_work, args=[service], name="new rows", daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops the server, whose last calls still need this process
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        sys.stdin.read()
    service.remove_socket()
    os._exit(0)  # nothing is lost: a row waits until its vectors are committed


def _work(service: QueryService) -> None:
    model = service.model = _load_when_possible(service)
    embedder = Embedder(model)
    can_index = True

    def embed_new() -> int:
        if service.state != State.READY:
            _recover(service, model)
        return embedder.embed_new()

    def embed_backlog() -> int:
        return embedder.embed_backlog() if service.state == State.READY else 0

    def index() -> int:
        nonlocal can_index
        if can_index and service.state == State.READY:
            can_index = index_large_spaces(len(model.centre))
        return 0

    for step, pause in ((embed_backlog, BACKLOG_PAUSE), (index, INDEXING_PAUSE)):
        threading.Thread(target=_repeat, args=[service, step, pause], name=step.__name__, daemon=True).start()
    _repeat(service, embed_new, NEW_ROWS_PAUSE)


def _load_when_possible(service: QueryService) -> Model:
    pause = FAILURE_PAUSE
    while True:
        try:
            return load_model()
        except UnusableModel as error:
            service.report(State.UNAVAILABLE, str(error))
        time.sleep(pause)
        pause = min(pause * 2, LONGEST_LOADING_PAUSE)


def _recover(service: QueryService, model: Model) -> None:
    """A server that is starting takes the vectors over. One that was overtaken must not take them back."""
    if service.has_been_ready and index_version(IndexVersion.MODEL) not in (None, model.identity):
        raise ModelChanged
    model.embed_query("test")
    adopt_model(model.identity)
    service.report(State.READY)


def _repeat(service: QueryService, step: Callable[[], int], pause: float) -> None:
    while True:
        try:
            if not step():
                time.sleep(pause)
            continue
        except UnusableModel as error:
            service.report(State.UNAVAILABLE, str(error))
        except DatabaseError as error:
            logger.warning("The embedder cannot use the database (%s), and tries again.", type(error).__name__)
        except Exception:
            logger.exception("Embedding failed, and is tried again.")
        connection.close()
        time.sleep(FAILURE_PAUSE)


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere this would slow the whole process, queries included
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
