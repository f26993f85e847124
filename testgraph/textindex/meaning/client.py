"""Asking this host's embedder, over its socket. A request and its answer are one line of JSON each."""

import base64
import json
import socket
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings

from testgraph.textindex.meaning.vectors import QueryVector

TIMEOUT = 3  # after this many seconds, words answer alone


class State(StrEnum):
    READY = "ready"
    LOADING = "loading"
    UNAVAILABLE = "unavailable"
    OFF = "off"


def is_on() -> bool:
    return settings.EMBEDDING_MODEL != "off"


def address_file() -> Path:
    """It holds the path of the socket, which must be short, and would hinder copying the data directory."""
    return settings.HOME / "embedder.address"


def current_state() -> State:
    with Request("") as request:
        return request.answer()[0]


class Request:
    """It is sent at once, so that the caller can do other work while the query is embedded."""

    def __init__(self, query: str) -> None:
        self.query = query
        self.connection: socket.socket | None = None

    def __enter__(self) -> "Request":
        if is_on():
            connection = socket.socket(socket.AF_UNIX)
            connection.settimeout(TIMEOUT)
            try:
                connection.connect(address_file().read_text())
                connection.sendall(json.dumps({"query": self.query}).encode() + b"\n")
                self.connection = connection
            except OSError:
                connection.close()
        return self

    def __exit__(self, *error: Any) -> None:
        if self.connection:
            self.connection.close()

    @property
    def was_sent(self) -> bool:
        return self.connection is not None

    def answer(self) -> tuple[State, QueryVector | None]:
        if not self.connection:
            return _state_without_embedder(), None
        try:
            with self.connection.makefile("rb") as lines:
                answer = json.loads(lines.readline())
        except (OSError, ValueError):
            return State.UNAVAILABLE, None
        if "vector" not in answer:
            return State(answer["state"]), None
        values = np.frombuffer(base64.b64decode(answer["vector"]), np.float32)
        return State.READY, QueryVector(answer["model"], answer["spread"], values)


def encode_answer(state: State, vector: QueryVector | None) -> bytes:
    answer: dict[str, Any] = {"state": state}
    if vector:
        values = base64.b64encode(vector.values.astype(np.float32).tobytes()).decode()
        answer |= {"model": vector.model, "spread": vector.spread, "vector": values}
    return json.dumps(answer).encode() + b"\n"


def _state_without_embedder() -> State:
    """The supervisor removes the address when it starts. One that is there but does not answer is from a crash."""
    if not is_on():
        return State.OFF
    return State.UNAVAILABLE if address_file().exists() else State.LOADING
