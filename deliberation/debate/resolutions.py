"""Resolutions: checking an outcome, and changing the graph by it in the same transaction."""

from collections.abc import Sequence
from typing import Any

from deliberation.claims.kinds import KINDS
from deliberation.claims.loading import Case, QuestionSet, answers_of
from deliberation.claims.settling import resettle
from deliberation.debate.lifecycle import close
from deliberation.debate.threads import Thread
from deliberation.models import Claim, Deliberation, Resolution
from deliberation.rule import Outcome, Status, rulings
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
        standing = [claim.id for claim in thread.case.claims if claim.status != Status.RETIRED]
    else:
        options = standing = [side.id for side in thread.sides]
    accepted = list(dict.fromkeys(accept))
    if not set(accepted) <= set(options):
        raise Refusal(Code.INVALID_INPUT, "accept holds an id that is not one of this question's answers.")
    if outcome in _SEVERAL and len(accepted) < 2:
        accepted += [id for id in standing if id not in accepted]
    if outcome in _SEVERAL and len(accepted) < 2:
        raise Refusal(Code.INVALID_INPUT, f"{outcome} needs at least two answers in accept.")
    if outcome in _ONE and len(accepted) != 1:
        raise Refusal(Code.INVALID_INPUT, f"{outcome} needs the id of exactly one answer in accept.")
    if outcome == Outcome.REJECT_ALL and accepted:
        raise Refusal(Code.INVALID_INPUT, "reject_all accepts no answer. Leave out accept.")
    return accepted


def resolve(
    write: Write, thread: Thread, outcome: Outcome, accepted: list[str], *, only: str | None = None, **record: Any
) -> Resolution:
    """`only` narrows `reject_all` to one claim and those that imply it, and leaves its rivals to the rule."""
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
        _decide_question(write, resolution, case, earlier, only)
    elif claim := deliberation.contradiction:
        _decide_contradiction(write, resolution, thread, claim)
    return resolution


def rejected_by(case: Case, outcome: Outcome, accepted: Sequence[str]) -> list[str]:
    answers = answers_of([case])[case.question.id]
    already = case.resolution.rejected if case.resolution else ()
    return rulings.rejected_by(answers, case.positions(), outcome, accepted, already)


def _implying(case: Case, claim_id: str) -> list[str]:
    already = case.resolution.rejected if case.resolution else ()
    return rulings.rejected_with(answers_of([case])[case.question.id], claim_id, already)


def _decide_question(
    write: Write, resolution: Resolution, case: Case, earlier: Resolution | None, only: str | None
) -> None:
    kind, outcome, own = KINDS[case.question.kind], Outcome(resolution.outcome), {c.id: c for c in case.claims}
    chosen = [own[id] for id in resolution.accepted]
    for claim in chosen:
        if not claim.holds:
            kind.check_support(write, claim)
        if not resolution.by_person and not any(p.agrees and p.answer_id == claim.id for p in case.positions()):
            raise Refusal(Code.CONFLICT, "No voice supports the accepted answer any more. Agree with it first.")

    # Overturning "same meaning" first undoes the merges that it made, which decides what is a rival.
    if earlier and earlier.outcome == Outcome.SAME_MEANING and earlier.deliberation.question_id == case.question.id:
        merges = Claim.objects.filter(id__among=earlier.accepted, resolution_id=earlier.id).exclude(kind=kind.name)
        resolution.rejected = list(merges.values_list("id", flat=True))
        _bind(write, resolution, resolution.rejected)
    case = QuestionSet.of([case.question.id]).cases[case.question.id]
    if only and earlier:  # what an earlier ruling accepted, and this one does not touch, still stands
        resolution.accepted = [
            id for id in earlier.accepted if earlier.by_person and id in own and id not in _implying(case, only)
        ]
    rejected = _implying(case, only) if only else rejected_by(case, outcome, resolution.accepted)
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
