"""This app's hand-written SQL. Every save runs these; docs/benchmarks.md has what the ORM would cost."""

from collections.abc import Iterable
from typing import NamedTuple

from deliberation.models import Claim, Mergeable, Question, Stance
from testgraph.kernel import sql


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


class SeenClaim(NamedTuple):
    key: str  # of its question
    voice: str
    toward: str
    holds: bool


def claims_seen(question_keys: Iterable[str], viewer_id: str, account_id: str, *, by_account: bool) -> list[SeenClaim]:
    """The answers to these questions, in any space, that a connection or an account was shown.

    Other people's personal spaces are passed over first: there can be thousands, and none was ever shown.
    """
    test, keys = sql.among(question_keys)
    viewer = "account_id" if by_account else "connection_id"
    statement = f"""
        SELECT q.key, c.voice, c.toward, c.holds
        FROM deliberation_question q JOIN deliberation_claim c ON c.question_id = q.id
        WHERE q.key {test} AND (
                q.space_id IN (SELECT space_id FROM accounts_membership WHERE account_id = %s)
                OR (SELECT kind FROM kernel_space p WHERE p.id = q.space_id) <> 'personal')
            AND EXISTS (SELECT 1 FROM kernel_sighting s WHERE s.record_id = c.id AND s.{viewer} = %s)
    """
    return sql.select_as(SeenClaim, statement, [keys, account_id, viewer_id])


HAS_A_DUE_QUESTION = "EXISTS (SELECT 1 FROM deliberation_question q WHERE q.space_id = s.id AND q.due_at <= %s)"


def _column_by_id(model: type[Mergeable], column: str, ids: Iterable[str]) -> dict[str, str]:
    test, wanted = sql.among(set(ids))
    return dict(sql.select(f"SELECT id, {column} FROM {model._meta.db_table} WHERE id {test}", [wanted]))
