"""The embedder's socket, through which the web workers have their queries embedded."""

import json
import logging
import shutil
import socketserver
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from testgraph.textindex.meaning.client import State, address_file, encode_answer
from testgraph.textindex.meaning.encoder import UnusableModel
from testgraph.textindex.meaning.model import Model

logger = logging.getLogger(__name__)


class QueryService(socketserver.ThreadingUnixStreamServer):
    """Each query has a thread of its own, so it never waits for the backlog."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        self.model: Model | None = None
        self.state = State.LOADING
        self.has_been_ready = False
        self.folder = Path(tempfile.mkdtemp(prefix="testgraph-"))  # only this user can enter it
        address = str(self.folder / "embedder")
        super().__init__(address, _Handler)
        draft = address_file().with_suffix(".draft")
        draft.write_text(address)
        draft.replace(address_file())
        threading.Thread(target=self.serve_forever, args=[0.1], name="queries", daemon=True).start()

    def report(self, state: State, problem: str = "") -> None:
        """A problem is logged when it begins, and not at each retry."""
        if problem and state != self.state:
            logger.warning("Search by meaning is unavailable, and word search answers. %s", problem)
        self.state = state
        self.has_been_ready |= state == State.READY

    def remove_socket(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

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
