"""This app's hand-written SQL. Every save runs these; docs/benchmarks.md has what the ORM would cost."""

from collections.abc import Iterable
from typing import Literal

from deliberation.models import Claim, Mergeable, Question, Stance
from testgraph.kernel import sql

_SEEN = """
    SELECT DISTINCT q.key, q.period FROM deliberation_question q
    JOIN deliberation_claim c ON c.question_id = q.id
    WHERE q.key {} AND EXISTS (SELECT 1 FROM kernel_sighting s WHERE s.record_id = c.id AND s.{} = %s)
"""


def canonical_ids(model: type[Mergeable], ids: Iterable[str]) -> dict[str, str]:
    return _column_by_id(model, "canonical_id", ids)


def names_of(model: type[Mergeable], ids: Iterable[str]) -> dict[str, str]:
    return _column_by_id(model, "name", ids)


def questions_with(keys: Iterable[str], space_ids: Iterable[str]) -> list[Question]:
    key_test, wanted_keys = sql.among(keys)
    space_test, wanted_spaces = sql.among(space_ids)
    return sql.load(Question, f"key {key_test} AND space_id {space_test}", [wanted_keys, wanted_spaces])


def claims_in(question_ids: Iterable[str]) -> list[Claim]:
    test, ids = sql.among(question_ids)
    return sql.load(Claim, f"question_id {test}", [ids])


def stances_in(question_ids: Iterable[str]) -> list[Stance]:
    test, ids = sql.among(question_ids)
    return sql.load(Stance, f"question_id {test}", [ids])


def questions_seen(
    keys: Iterable[str], viewer: Literal["connection_id", "account_id"], viewer_id: str
) -> set[tuple[str, str]]:
    """The keys and periods of those questions, in any space, of which the viewer was shown an answer."""
    test, wanted = sql.among(keys)
    return {(key, period) for key, period in sql.select(_SEEN.format(test, viewer), [wanted, viewer_id])}


def _column_by_id(model: type[Mergeable], column: str, ids: Iterable[str]) -> dict[str, str]:
    test, wanted = sql.among(set(ids))
    return dict(sql.select(f"SELECT id, {column} FROM {model._meta.db_table} WHERE id {test}", [wanted]))
