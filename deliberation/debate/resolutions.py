"""Resolutions: checking an outcome, and changing the graph by it in the same transaction."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.utils import timezone

from deliberation import rule
from deliberation.claims.cases import Case, answers_of, contested, decision_of
from deliberation.claims.kinds import KINDS
from deliberation.claims.loading import load_case
from deliberation.claims.settling import resettle
from deliberation.debate.lifecycle import close, open_missing_deliberations
from deliberation.debate.threads import Thread
from deliberation.models import Claim, Deliberation, Resolution, Stance
from deliberation.rule import Outcome, rulings
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.errors import Code, Refusal

_ONE = (Outcome.ACCEPT_ONE, Outcome.CHANGED_OVER_TIME)
_SEVERAL = (Outcome.SAME_MEANING, Outcome.KEEP_BOTH)


def checked_choice(thread: Thread, outcome: Outcome, accept: Sequence[str]) -> list[str]:
    """The ids that the outcome accepts: claims of the question, or sides of the contradiction."""
    if thread.case is None and not thread.sides:
        if outcome != Outcome.TEXT or accept:
            raise Refusal(Code.INVALID_INPUT, 'A free question takes outcome="text", with the answer in `text`.')
        return []
    if outcome == Outcome.TEXT or (outcome == Outcome.SAME_MEANING and thread.sides):
        raise Refusal(
            Code.INVALID_INPUT, f"The outcome {outcome} does not fit this question. Fetch it for those that do."
        )
    if thread.case:
        options = [claim.id for claim in thread.case.claims]
        standing = [claim.id for claim in contested(thread.case)]
    else:
        options = standing = [side.id for side in thread.sides]
    accepted = list(dict.fromkeys(accept))
    if not set(accepted) <= set(options):
        raise Refusal(Code.INVALID_INPUT, "accept holds an id that is not one of this question's answers.")
    if outcome in _SEVERAL and len(accepted) < 2:
        accepted += [id for id in standing if id not in accepted]
    if outcome in _SEVERAL and len(accepted) < 2:
        raise Refusal(Code.INVALID_INPUT, f"{outcome} needs at least two answers in accept.")
    has_just_ended = outcome == Outcome.CHANGED_OVER_TIME and not accepted and thread.case and thread.case.per_value
    if outcome in _ONE and len(accepted) != 1 and not has_just_ended:
        raise Refusal(Code.INVALID_INPUT, f"{outcome} needs the id of exactly one answer in accept.")
    if outcome == Outcome.REJECT_ALL and accepted:
        raise Refusal(Code.INVALID_INPUT, "reject_all accepts no answer. Leave out accept.")
    return accepted


def resolve(
    write: Write, thread: Thread, outcome: Outcome, accepted: list[str], *, only: Sequence[str] = (), **record: Any
) -> Resolution:
    """`only` names the claims to reject, with those that imply them, and leaves the others to the rule."""
    deliberation, case = thread.deliberation, thread.case
    by_person = write.principal.is_person
    earlier = case.resolution if case else deliberation.resolutions.order_by("created_at").last()
    resolution = write.create(
        Resolution,
        deliberation_id=deliberation.id,
        outcome=outcome,
        accepted=accepted,
        by_person=by_person,
        overturns_id=earlier.id if earlier else "",
        **record,
    )
    close(write, [deliberation], Deliberation.Ending.RULED if by_person else Deliberation.Ending.RESOLVED)
    if case:
        _check_supported(write, resolution, case)
        if case.per_value:
            _decide_values(write, resolution, case, only)
        else:
            _decide_question(write, resolution, case, earlier, only[0] if only else None)
    elif claim := deliberation.contradiction:
        _decide_contradiction(write, resolution, thread, claim)
    return resolution


def foresee(case: Case, outcome: Outcome, accepted: Sequence[str]) -> rule.Judgement:
    """The question as a person's ruling would leave it."""
    answers = answers_of([case])[case.question.id]
    positions = case.positions(answers)
    decision = rule.Decision(outcome, tuple(accepted), frozenset(), by_person=True, at=case.present(timezone.now()))
    if case.per_value:
        decision = rulings.decide_values(decision, answers, positions, case.relayed())
        return rulings.judge_values_after(decision, answers, positions, case.relayed())
    decision = replace(decision, rejected=frozenset(_rejected_by(case, outcome, accepted)))
    return rule.judge(answers, [replace(one, after_decision=False) for one in positions], decision, case.relayed())


def _rejected_by(case: Case, outcome: Outcome, accepted: Sequence[str]) -> list[str]:
    answers = answers_of([case])[case.question.id]
    already = case.resolution.rejected if case.resolution else ()
    return rulings.rejected_by(answers, case.positions(answers), outcome, accepted, already)


def _implying(case: Case, claim_id: str) -> list[str]:
    already = case.resolution.rejected if case.resolution else ()
    return rulings.rejected_with(answers_of([case])[case.question.id], claim_id, already)


def _check_supported(write: Write, resolution: Resolution, case: Case) -> None:
    supported = {stance.claim_id for stance in case.live_stances if stance.position == Stance.Position.AGREE}
    for claim in (claim for claim in case.claims if claim.id in resolution.accepted):
        if not claim.holds:
            KINDS[claim.kind].check_support(write, claim)
        if not resolution.by_person and claim.id not in supported:
            raise Refusal(Code.CONFLICT, "No voice supports the accepted answer any more. Agree with it first.")


def _decide_values(write: Write, resolution: Resolution, case: Case, only: Sequence[str]) -> None:
    """It binds only the values that it accepts or rejects, so rulings on the fact's other values stand."""
    answers = answers_of([case])[case.question.id]
    proposed = replace(decision_of(resolution), rejected=frozenset(only), at=case.present(write.now))
    decision = rulings.decide_values(proposed, answers, case.positions(answers), case.relayed())
    bound = [claim for claim in case.claims if claim.id in (*decision.accepted, *decision.rejected)]
    earlier = [case.resolutions[claim.resolution_id] for claim in bound if claim.resolution_id]
    if not resolution.by_person and any(made.by_person for made in earlier):
        raise Refusal(Code.RESOLUTION_NOT_READY, "Only a person can overturn a person's ruling.")
    resolution.accepted = list(decision.accepted)
    resolution.rejected = sorted(decision.rejected)
    resolution.future_ends = sorted(decision.future_ends)
    resolution.overturns_id = max((made.id for made in earlier), default="")
    sql.update([resolution], ["future_ends", "overturns_id"])
    _bind(write, resolution, [claim.id for claim in bound])
    open_missing_deliberations(write, [case.question.id])  # another of its values may be in dispute still


def _decide_question(
    write: Write, resolution: Resolution, case: Case, earlier: Resolution | None, only: str | None
) -> None:
    kind, outcome, own = KINDS[case.question.kind], Outcome(resolution.outcome), {c.id: c for c in case.claims}

    # Overturning "same meaning" first undoes the merges that it made, which decides what is a rival.
    if earlier and earlier.outcome == Outcome.SAME_MEANING and earlier.deliberation.question_id == case.question.id:
        merges = Claim.objects.filter(id__among=earlier.accepted, resolution_id=earlier.id).exclude(kind=kind.name)
        resolution.rejected = list(merges.values_list("id", flat=True))
        _bind(write, resolution, resolution.rejected)
    case = load_case(case.question.id)
    if only and earlier:  # what an earlier ruling accepted, and this one does not touch, still stands
        resolution.accepted = [
            id for id in earlier.accepted if earlier.by_person and id in own and id not in _implying(case, only)
        ]
    rejected = _implying(case, only) if only else _rejected_by(case, outcome, resolution.accepted)
    resolution.rejected = [*resolution.rejected, *rejected]
    _bind(write, resolution, list(own))
    if outcome == Outcome.SAME_MEANING:
        fresh = Claim.objects.in_bulk(resolution.accepted)
        kept, *others = (fresh[id] for id in resolution.accepted)
        joins = [claim.id for claim in kind.join(write, kept, others)]
        resolution.accepted = [*resolution.accepted, *joins]
        resolution.rejected = [id for id in resolution.rejected if id not in joins]
        _bind(write, resolution, joins)


def _decide_contradiction(write: Write, resolution: Resolution, thread: Thread, claim: Claim) -> None:
    if resolution.outcome != Outcome.KEEP_BOTH:
        losers = [side.id for side in thread.sides if side.id not in resolution.accepted]
        KINDS[claim.kind].switch_off(write, thread.deliberation, losers)
    elif claim.space_id == write.space.id:
        resolution.rejected = list(claim.question.claims.values_list("id", flat=True))
        _bind(write, resolution, resolution.rejected)
    else:
        raise Refusal(Code.WRONG_SPACE, "The commons says that these contradict. Dispute it there, or switch one off.")


def _bind(write: Write, resolution: Resolution, claim_ids: list[str]) -> None:
    """Make the resolution an input of these claims' questions. It is sealed only when the write ends."""
    sql.update([resolution], ["accepted", "rejected"])
    claims = Claim.objects.filter(id__among=claim_ids)
    claims.update(resolution_id=resolution.id)
    resettle(write, claims.values_list("question_id", flat=True))
