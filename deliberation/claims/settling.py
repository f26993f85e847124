"""`settle` is the only place where a status changes."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

from deliberation import reasons, rule
from deliberation.claims.kinds import KINDS, by_kind
from deliberation.claims.loading import QuestionSet
from deliberation.debate.lifecycle import open_and_close
from deliberation.models import Claim, Question, StatusChange
from deliberation.rule import Status
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.models import Space

CLAIM_CACHE = (*Claim.JUDGED, "counted", "successor_id")
QUESTION_CACHE = ("status", "answer_count", "challenged", "evidence_lost")
RESETTLE_BATCH = 500


class _Standing(NamedTuple):
    """What a claim's history follows. A change in the reason alone makes no row."""

    status: str = rule.AT_BIRTH.status
    leads: bool = True
    holds: bool = True
    retired_as: str = ""

    @classmethod
    def of(cls, claim: Claim) -> "_Standing":
        return cls(claim.status, claim.leads, claim.holds, claim.retired_as)


def settle(write: Write, question_set: QuestionSet, *, moved: Sequence[Claim] = ()) -> None:
    """Judge the questions, store what is new or changed, and let each kind update its own tables."""
    claims_before = {claim.id: copy(claim) for claim in question_set.claims if not claim._state.adding}
    questions_before = {one.id: copy(one) for one in question_set.questions if not one._state.adding}
    refresh_caches(question_set, _space_kinds(write, question_set.questions))

    _store_changed(question_set.questions, questions_before, QUESTION_CACHE)
    _store_changed(question_set.claims, claims_before, CLAIM_CACHE)
    _store_new(write, question_set)
    _record_history(write, question_set.claims, claims_before)

    was_open = {question.id for question in questions_before.values() if question.is_open}
    open_and_close(write, [case for case in question_set if case.question.is_open or case.question.id in was_open])

    held = {claim.id for claim in claims_before.values() if claim.holds}
    moved_ids = {claim.id for claim in moved}
    changed = [claim for claim in question_set.claims if claim.holds != (claim.id in held) or claim.id in moved_ids]
    for kind, claims in by_kind(changed):
        kind.apply(write, claims)


def refresh_caches(question_set: QuestionSet, space_kinds: dict[str, str]) -> None:
    """Set the cached columns in memory. `verify` compares them with the stored ones."""
    judgements = question_set.judge()
    for case in question_set:
        question = case.question
        judgement = judgements.get(question.id) or rule.Judgement(Status.RETIRED, "", {})
        question.status = judgement.status
        question.challenged = judgement.challenged
        question.evidence_lost = judgement.evidence_lost
        question.answer_count = len(case.claims)
        for claim in case.claims:
            verdict = judgement.verdicts[claim.id]
            claim.status = verdict.status
            claim.reason = verdict.reason
            claim.figures = reasons.stored(verdict.figures)
            claim.rule_version = rule.VERSION
            claim.counted = verdict.counted
            claim.retired_as = verdict.retired_as
            claim.successor_id = verdict.successor_id or ""
            claim.leads = claim.id == judgement.headline_id
            claim.holds = KINDS[claim.kind].holds(claim, verdict, space_kinds[claim.space_id])


def cache_of(row: Any) -> tuple[Any, ...]:
    return tuple(getattr(row, name) for name in (CLAIM_CACHE if isinstance(row, Claim) else QUESTION_CACHE))


def resettle(write: Write, question_ids: Iterable[str]) -> None:
    """Judge questions again after something that the rule reads has changed."""
    for batch in sql.batches(sorted(set(question_ids)), RESETTLE_BATCH):
        settle(write, QuestionSet.of(batch))


def _store_changed(rows: Sequence[Any], before: Mapping[str, Any], columns: Sequence[str]) -> None:
    sql.update([row for row in rows if row.id in before and cache_of(row) != cache_of(before[row.id])], columns)


def _store_new(write: Write, question_set: QuestionSet) -> None:
    with sql.together():
        sql.insert([question for question in question_set.questions if question._state.adding])
        write.add([claim for claim in question_set.claims if claim._state.adding])
        write.add([stance for case in question_set for stance in case.stances if stance._state.adding])


def _record_history(write: Write, claims: Sequence[Claim], before: Mapping[str, Claim]) -> None:
    changes = []
    for claim in claims:
        old = before.get(claim.id)
        if _Standing.of(claim) == (_Standing.of(old) if old else _Standing()):
            continue
        change = StatusChange(space_id=claim.space_id, claim_id=claim.id, at=write.now)
        change.by_upgrade = old is not None and old.rule_version != claim.rule_version
        for column in Claim.JUDGED:
            setattr(change, column, getattr(claim, column))
        changes.append(change)
    sql.insert(changes)


def _space_kinds(write: Write, questions: list[Question]) -> dict[str, str]:
    others = {question.space_id for question in questions} - {write.space.id}
    kinds = dict(Space.objects.filter(id__among=others).values_list("id", "kind")) if others else {}
    return {**kinds, write.space.id: write.space.kind}
