"""Which answers a resolution rejects."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from deliberation.rule.terms import Answer, Decision, Outcome, Position, Status, implies
from deliberation.rule.votes import judge


def rejected_by(
    answers: Sequence[Answer],
    positions: Sequence[Position],
    outcome: Outcome,
    accepted: Sequence[str],
    already_rejected: Collection[str],
) -> list[str]:
    """The rivals of the accepted answers, and any narrower answer that would leave the question disputed."""
    kept = [answer for answer in answers if answer.id in accepted]
    rejected = set()
    for answer in answers:
        if any(implies(one, answer) for one in kept):
            continue
        if answer.id in already_rejected or not any(implies(answer, one) for one in kept):
            rejected.add(answer.id)
    before = [replace(position, after_decision=False) for position in positions]
    trial = judge(answers, before, Decision(outcome, tuple(accepted), frozenset(rejected), by_person=True))
    return sorted(rejected | {id for id, verdict in trial.verdicts.items() if verdict.status == Status.DISPUTED})


def rejected_with(answers: Sequence[Answer], wrong_id: str, already_rejected: Collection[str]) -> list[str]:
    """Ruling one answer wrong also rejects those that imply it."""
    wrong = next(answer for answer in answers if answer.id == wrong_id)
    return [answer.id for answer in answers if answer.id in already_rejected or implies(answer, wrong)]
