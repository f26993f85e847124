"""`settle` is the only place where a status changes."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Q

from deliberation import rule
from deliberation.claims.kinds import KINDS, by_kind
from deliberation.claims.loading import Case, QuestionSet, key_of
from deliberation.models import ERASED_KIND, Claim, Deliberation, Question, Stance, StatusChange
from deliberation.rule import Status
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.ids import new_id
from testgraph.kernel.models import Space

CLAIM_CACHE = ("status", "leads", "holds", "retired_as", "why", "counted", "successor_id")
QUESTION_CACHE = ("status", "answer_count", "challenged", "evidence_lost")
_IN_HISTORY = CLAIM_CACHE[:4]
_AT_BIRTH = (Status.PROPOSED, True, True, "")
RESETTLE_BATCH = 500


def settle(write: Write, question_set: QuestionSet, *, moved: Sequence[Claim] = ()) -> None:
    """Judge the questions, store what is new or changed, and let each kind update its own tables."""
    claims = [claim for case in question_set for claim in case.claims]
    questions = [case.question for case in question_set]
    before = {row.pk: cache_of(row) for row in (*claims, *questions) if not row._state.adding}
    held = {claim.id for claim in claims if claim.holds}
    was_open = {question.id for question in questions if question.is_open}
    refresh_caches(question_set, _space_kinds(write, questions))

    new_claims = [claim for claim in claims if claim._state.adding]
    sql.update([q for q in questions if q.pk in before and before[q.pk] != cache_of(q)], QUESTION_CACHE)
    sql.update([c for c in claims if c.pk in before and before[c.pk] != cache_of(c)], CLAIM_CACHE)
    with sql.together():
        sql.insert([question for question in questions if question._state.adding])
        write.add(new_claims)
        write.add([stance for case in question_set for stance in case.stances if stance._state.adding])
    sql.insert(
        [
            StatusChange(
                space_id=claim.space_id,
                claim_id=claim.id,
                at=write.now,
                **{name: getattr(claim, name) for name in (*_IN_HISTORY, "why")},
            )
            for claim in claims
            if before.get(claim.id, _AT_BIRTH)[:4] != cache_of(claim)[:4]
        ]
    )
    _open_and_close(write, [case for case in question_set if case.question.is_open or case.question.id in was_open])

    moved_ids = {claim.id for claim in moved}
    for kind, changed in by_kind([c for c in claims if c.holds != (c.id in held) or c.id in moved_ids]):
        kind.apply(write, changed)


def refresh_caches(question_set: QuestionSet, space_kinds: dict[str, str]) -> None:
    """Set the cached columns in memory. `verify` compares them with the stored ones."""
    judgements = question_set.judge()
    for case in question_set:
        question = case.question
        judgement = judgements.get(question.id) or rule.Judgement(Status.RETIRED, "", {})
        question.status, question.challenged = judgement.status, judgement.challenged
        question.answer_count = len(case.claims)
        ruled = judgement.status in (Status.VERIFIED, Status.RETIRED)
        question.evidence_lost = not ruled and not all(stance.grounded for stance in case.live_stances)
        for claim in case.claims:
            verdict = judgement.verdicts[claim.id]
            claim.status, claim.why, claim.counted = verdict.status, verdict.why, verdict.counted
            claim.retired_as, claim.successor_id = verdict.retired_as, verdict.successor_id or ""
            claim.leads = claim.id == judgement.headline_id
            claim.holds = KINDS[claim.kind].holds(claim, space_kinds[claim.space_id])


def cache_of(row: Any) -> tuple[Any, ...]:
    return tuple(getattr(row, name) for name in (CLAIM_CACHE if isinstance(row, Claim) else QUESTION_CACHE))


def resettle(write: Write, question_ids: Iterable[str]) -> None:
    """Judge questions again after something that the rule reads has changed."""
    for batch in sql.batches(sorted(set(question_ids)), RESETTLE_BATCH):
        settle(write, QuestionSet.of(batch))


def regroup_around(write: Write, canonical_ids: Iterable[str]) -> None:
    """Move the claims on these things to the questions they answer now that a merge has begun or ended."""
    write.reach_dependent_spaces()
    ids = set(canonical_ids)
    regroup(write, list(Claim.objects.filter(Q(about__among=ids) | Q(toward__among=ids)).select_related("question")))


def regroup(write: Write, claims: Sequence[Claim]) -> None:
    moves = []
    for kind, group in by_kind(claims):
        for claim, place in zip(group, kind.place(group), strict=True):
            key = key_of(kind.name, place)
            if (key, place.about, place.toward) != (claim.question.key, claim.about, claim.toward):
                moves.append((claim, place, key))
    series = {(claim.space_id, key) for claim, _, new_key in moves for key in (new_key, claim.question.key)}
    question_set = QuestionSet(series)
    left = {claim.id: claim.question for claim, _, _ in moves}
    for claim, place, key in moves:
        claim.question = question_set.case_for(claim.space_id, claim.kind, place, key, claim.period).question
        claim.about, claim.toward = place.about, place.toward
    moved = [claim for claim, _, _ in moves]
    sql.insert([case.question for case in question_set if case.question._state.adding])
    sql.update(moved, ["question", "about", "toward"])

    # Stances follow their claims. Where one voice then has two in a question, its newest counts.
    new_home = {claim.id: claim.question_id for claim in moved}
    stances = sorted(
        (s for case in question_set for s in case.stances), key=lambda stance: (stance.created_at, stance.id)
    )
    for stance in stances:
        stance.question_id, stance.live = new_home.get(stance.claim_id, stance.question_id), False
    sql.update(stances, ["question", "live"])
    newest = list({(stance.question_id, stance.voice): stance for stance in stances}.values())
    Stance.objects.filter(id__among=[stance.id for stance in newest]).update(live=True)
    carried = _carry_deliberations(
        {left[claim.id].id: claim.question_id for claim in moved if claim.kind != ERASED_KIND}
    )
    settle(write, after := QuestionSet(series), moved=moved)
    disputes = {question.id for question in left.values() if question.is_open}
    ended = [
        one
        for old, one in carried.items()
        if old in disputes and not after.cases[one.question_id or ""].question.is_open
    ]
    close(write, ended, Deliberation.Ending.NO_LONGER_IN_CONFLICT)


def _carry_deliberations(new_homes: dict[str, str]) -> dict[str, Deliberation]:
    """An argument follows its answers when they all move, unless they join a question that has its own."""
    running = Deliberation.objects.filter(question_id__among=[*new_homes, *new_homes.values()], closed_at=None)
    on = {deliberation.question_id or "": deliberation for deliberation in running}
    still_answered = set(Claim.objects.filter(question_id__among=on).values_list("question_id", flat=True))
    carried = {}
    for old, new in new_homes.items():
        if old in on and old not in still_answered and new not in on:
            carried[old] = on[new] = on.pop(old)
            on[new].question_id = new
    sql.update(list(carried.values()), ["question"])
    return carried


def open_missing_deliberations(write: Write, question_ids: Iterable[str]) -> None:
    _open_and_close(write, [Case(q) for q in Question.objects.filter(id__among=question_ids) if q.is_open])


def close(write: Write, deliberations: Iterable[Deliberation], ending: str) -> None:
    deliberations = list(deliberations)
    for deliberation in deliberations:
        deliberation.closed_at, deliberation.ending = write.now, ending
    sql.update(deliberations, ["closed_at", "ending"])


def _open_and_close(write: Write, cases: list[Case]) -> None:
    if not cases:
        return
    running = Deliberation.objects.filter(question_id__among=[case.question.id for case in cases], closed_at=None)
    open_for = {deliberation.question_id: deliberation for deliberation in running}
    for case in cases:
        question = case.question
        if question.is_open and question.id not in open_for:
            where = {"space_id": question.space_id, "question_id": question.id}
            sql.insert([Deliberation(id=new_id("dlb"), opened_at=write.now, **where)])
        elif not question.is_open and question.id in open_for:
            close(write, [open_for[question.id]], _ending(write, case))


def _ending(write: Write, case: Case) -> str:
    voice_changed_its_mind = any(not stance.live and stance.voice == write.voice for stance in case.stances)
    last_stance_is_ours = bool(case.stances) and case.stances[-1].receipt_id == write.receipt_id
    if last_stance_is_ours and voice_changed_its_mind:
        return Deliberation.Ending.DISSENT_WITHDRAWN
    if case.question.status == Status.CONFIRMED:
        return Deliberation.Ending.RULE_PASSED
    return Deliberation.Ending.NO_LONGER_IN_CONFLICT


def _space_kinds(write: Write, questions: list[Question]) -> dict[str, str]:
    others = {question.space_id for question in questions} - {write.space.id}
    kinds = dict(Space.objects.filter(id__among=others).values_list("id", "kind")) if others else {}
    return {**kinds, write.space.id: write.space.kind}
