"""The embedder's socket, through which the web workers have their queries embedded."""

import json
import logging
import os
import shutil
import socketserver
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from testgraph.textindex.meaning.client import State, encode_answer, socket_path
from testgraph.textindex.meaning.encoder import UnusableModel
from testgraph.textindex.meaning.model import Model

logger = logging.getLogger(__name__)
MAX_SOCKET_PATH = 100


class QueryService(socketserver.ThreadingUnixStreamServer):
    """Each query has a thread of its own, so it never waits for the backlog."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        self.model: Model | None = None
        self.state = State.LOADING
        self.has_been_ready = False
        self.address = _free_address()
        super().__init__(str(self.address), _Handler)
        threading.Thread(target=self.serve_forever, args=[0.1], name="queries", daemon=True).start()

    def report(self, state: State, problem: str = "") -> None:
        """A problem is logged when it begins, and not at each retry."""
        if problem and state != self.state:
            logger.warning("Search by meaning is unavailable, and word search answers. %s", problem)
        self.state = state
        self.has_been_ready |= state == State.READY

    def remove_socket(self) -> None:
        """Only a temporary folder needs it. In the data directory, the next embedder may have put its own by now."""
        if self.address != socket_path():
            shutil.rmtree(self.address.parent, ignore_errors=True)

    def answer(self, query: str) -> bytes:
        if not query or not self.model or self.state != State.READY:
            return encode_answer(self.state, None)
        try:
            return encode_answer(State.READY, self.model.embed_query(query))
        except UnusableModel as error:
            self.report(State.UNAVAILABLE, str(error))
            return encode_answer(State.UNAVAILABLE, None)


class _Handler(socketserver.StreamRequestHandler):
    server: QueryService

    def handle(self) -> None:
        with suppress(ConnectionError):  # the caller has stopped waiting
            if line := self.rfile.readline():
                self.wfile.write(self.server.answer(json.loads(line)["query"]))


def _free_address() -> Path:
    """A socket's path must be short. Under a long data directory, the usual place holds a link to it."""
    path = socket_path()
    path.unlink(missing_ok=True)
    if len(os.fsencode(path)) <= MAX_SOCKET_PATH:
        return path
    path.symlink_to(Path(tempfile.mkdtemp(prefix="testgraph-")) / path.name)
    return path.readlink()
