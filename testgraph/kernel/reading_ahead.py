"""Several independent statements in one round trip to PostgreSQL, where a trip costs more than a simple statement."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from testgraph.kernel import sql


@contextmanager
def read_ahead(calls: Callable[[], object]) -> Iterator[None]:
    """The block gets the rows of these calls to `select_as` without asking again. It must not change them.

    The calls are first made without an answer, to learn their statements. Their rows travel as JSON, so they may hold
    no times and no bytes.
    """
    if sql.on_sqlite():
        yield
        return
    asked: list[tuple[str, Sequence[Any], int]] = []

    def note(statement: str, params: Sequence[Any], width: int) -> list[Any]:
        asked.append((statement, params, width))
        return []

    with _answered_by(note):
        calls()
    columns = ", ".join(_as_json(statement, width) for statement, _, width in asked)
    [texts] = sql.select(f"SELECT {columns}", [value for _, params, _ in asked for value in params])
    with _answered_by(lambda *one: json.loads(texts[asked.index(one)] or "[]") if one in asked else None):
        yield


def _as_json(statement: str, width: int) -> str:
    columns = ", ".join(f"c{number}" for number in range(width))
    return f"(SELECT json_agg(json_build_array({columns}))::text FROM ({statement}) AS one ({columns}))"


@contextmanager
def _answered_by(answer: sql.Answer) -> Iterator[None]:
    token = sql.known_rows.set(answer)
    try:
        yield
    finally:
        sql.known_rows.reset(token)
