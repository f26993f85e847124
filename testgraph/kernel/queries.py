"""The kernel's written-out SQL, which every call runs."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from django.db import connection

from testgraph.kernel import sql


class SpaceHead(NamedTuple):
    id: str
    kind: str
    name: str
    ledger_sequence: int
    ledger_hash: str
    ledger_time: datetime | None
    is_behind: bool


def space_head(space_id: str) -> SpaceHead:
    statement = """
        SELECT id, kind, name, ledger_sequence, ledger_hash, ledger_time,
            EXISTS (SELECT 1 FROM kernel_pendingjob j WHERE j.space_id = s.id AND j.comes_first)
        FROM kernel_space s WHERE id = %s
    """
    [head] = sql.select_as(SpaceHead, statement, [space_id])
    if head.ledger_time and not head.ledger_time.tzinfo:  # SQLite
        return head._replace(ledger_time=head.ledger_time.replace(tzinfo=UTC))
    return head


class SpaceState(NamedTuple):
    id: str
    ledger_sequence: int
    is_behind: bool
    is_due: bool


def space_states(space_ids: Iterable[str], due_conditions: Sequence[str], now: datetime) -> list[SpaceState]:
    """Each condition is about the space `s`, and takes the time as its one parameter."""
    test, ids = sql.among(space_ids)
    statement = f"""
        SELECT id, ledger_sequence,
            EXISTS (SELECT 1 FROM kernel_pendingjob j WHERE j.space_id = s.id AND j.comes_first),
            {" OR ".join(due_conditions)}
        FROM kernel_space s WHERE id {test}
    """
    times = [connection.ops.adapt_datetimefield_value(now)] * len(due_conditions)
    return sql.select_as(SpaceState, statement, [*times, ids])


def has_called(connection_id: str, times: int, *, since: datetime) -> bool:
    statement = "SELECT 1 FROM kernel_call WHERE connection_id = %s AND at > %s LIMIT 1 OFFSET %s"
    return bool(sql.select(statement, [connection_id, connection.ops.adapt_datetimefield_value(since), times - 1]))
