"""Weighing the voices on one question."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from deliberation.rule.terms import (
    Answer,
    Decision,
    Figures,
    Judgement,
    Outcome,
    Position,
    Reason,
    Status,
    Verdict,
    implies,
    question_status,
)


@dataclass
class Tally:
    supporters: list[Position] = field(default_factory=list)
    against: float = 0
    dissenters: int = 0

    @property
    def blind(self) -> list[Position]:
        return [position for position in self.supporters if position.blind and position.grounded]

    @property
    def families(self) -> int:
        return len({position.family for position in self.blind})

    @property
    def passes(self) -> bool:
        return self.families >= 2 and weigh(self.blind) >= 2 * self.against + 1

    def figures(self, reason: Reason) -> Figures:
        evidence_lost = not all(position.grounded for position in self.supporters)
        if reason == Reason.ONE_VOICE:  # most claims, so they store nothing
            return Figures(evidence_lost=evidence_lost)
        weight = weigh(self.blind)
        return Figures(len(self.supporters), self.dissenters, weight, self.families, self.against, evidence_lost)


def weigh(positions: Iterable[Position]) -> float:
    """Stances of one family weigh 1, 1/2, 1/4 and so on."""
    return sum(2 - 2 ** (1 - count) for count in Counter(position.family for position in positions).values())


def judge(answers: Sequence[Answer], positions: Sequence[Position], decision: Decision | None = None) -> Judgement:
    """Judge one question. `answers` are oldest first."""
    return Evaluation(answers, positions, decision).judgement()


class Evaluation:
    def __init__(self, answers: Sequence[Answer], positions: Sequence[Position], decision: Decision | None) -> None:
        self.answers = {answer.id: answer for answer in answers}
        self.decision, self.positions = decision, positions
        self.ruled = bool(decision and decision.by_person)
        self.accepted = [id for id in decision.accepted if id in self.answers] if decision else []
        if decision and decision.outcome == Outcome.SAME_MEANING and self.accepted:
            first = self.answers[self.accepted[0]]
            for id in self.accepted:
                self.answers[id] = replace(self.answers[id], meaning=first.meaning, broader=first.broader)
        self.accepted_meanings = {self.answers[id].meaning for id in self.accepted}

        self.counted = [position for position in positions if position.counted]
        self.heard = [position for position in self.counted if self._still_counts(position)]
        supported = {position.answer_id for position in self.heard if position.agrees}
        if decision and self.ruled:
            supported = (supported - decision.rejected) | set(self.accepted)
        self.standing = [answer for answer in self.answers.values() if answer.id in supported]
        self.tallies = {answer.id: self._tally(answer, self.heard) for answer in self.standing}

    def judgement(self) -> Judgement:
        verdicts = {id: self._verdict(answer) for id, answer in self.answers.items()}
        headline_id = self._headline(verdicts)
        status = question_status(verdicts[headline_id].status, [verdict.status for verdict in verdicts.values()])
        is_final = status in (Status.VERIFIED, Status.RETIRED)
        evidence_lost = not is_final and not all(position.grounded for position in self.positions)
        return Judgement(status, headline_id, verdicts, self._challenged(), evidence_lost)

    def _still_counts(self, position: Position) -> bool:
        if self.decision is None or position.after_decision:
            return True
        return position.agrees and position.answer_id not in self.decision.rejected

    def _are_rivals(self, one: Answer, other: Answer) -> bool:
        both_accepted = one.meaning in self.accepted_meanings and other.meaning in self.accepted_meanings
        return not (both_accepted or implies(one, other) or implies(other, one))

    def _tally(self, answer: Answer, positions: Sequence[Position]) -> Tally:
        tally, camps = Tally(), defaultdict(list)
        for position in positions:
            other = self.answers[position.answer_id]
            if position.agrees and implies(other, answer):
                tally.supporters.append(position)
            elif self._are_rivals(answer, other) if position.agrees else implies(answer, other):
                camps[other.meaning if position.agrees else None].append(position)
        tally.against, tally.dissenters = sum(map(weigh, camps.values())), sum(map(len, camps.values()))
        return tally

    def _is_verified(self, answer: Answer) -> bool:
        return self.ruled and any(implies(self.answers[id], answer) for id in self.accepted)

    def _is_confirmed(self, answer: Answer) -> bool:
        tally = self.tallies[answer.id]
        if not tally.passes or self.decision is None:
            return tally.passes
        # Settling a debate is not independent agreement. That takes a new blind voice, or a lead that needs no help.
        return any(p.after_decision for p in tally.blind) or self._tally(answer, self.counted).passes

    def _verdict(self, answer: Answer) -> Verdict:
        if answer.id not in self.tallies:
            return self._fallen(answer)
        status, reason = self._standing(answer)
        return Verdict(status, reason, self.tallies[answer.id].figures(reason))

    def _standing(self, answer: Answer) -> tuple[Status, Reason]:
        tally = self.tallies[answer.id]
        rivals = [other for other in self.standing if self._are_rivals(answer, other)]
        if self._is_verified(answer):
            return Status.VERIFIED, Reason.RULED
        if any(map(self._is_verified, rivals)):
            return Status.OUTVOTED, Reason.RIVAL_RULED
        if self._is_confirmed(answer):
            return Status.CONFIRMED, Reason.INDEPENDENT
        if any(map(self._is_confirmed, rivals)):
            return Status.OUTVOTED, Reason.RIVAL_CONFIRMED
        if tally.dissenters:
            return Status.DISPUTED, Reason.DISSENT
        if answer.meaning in self.accepted_meanings:
            return Status.AGREED, Reason.DELIBERATED
        if len(tally.supporters) > 1:
            return Status.AGREED, Reason.ONE_FAMILY if len(tally.blind) > 1 else Reason.NOT_BLIND
        return Status.PROPOSED, Reason.ONE_VOICE

    def _fallen(self, answer: Answer) -> Verdict:
        if self.decision and answer.id in self.decision.rejected:
            successor = next(iter(self.accepted), None)
            if self.decision.outcome == Outcome.CHANGED_OVER_TIME:
                return retired(Reason.RESOLVED_CHANGED, "outdated", successor)
            return retired(Reason.RULED_AGAINST if self.ruled else Reason.RESOLVED_AGAINST, "overturned", successor)
        if any(p.agrees and not p.counted and p.answer_id == answer.id for p in self.positions):
            return Verdict(Status.PROPOSED, Reason.NOT_COUNTED, counted=False)
        moved_to = next((p.answer_id for p in self.positions if p.agrees and p.voice == answer.proposer), None)
        if moved_to and implies(self.answers[moved_to], answer):
            return retired(Reason.REFINED, "refined", moved_to)
        return retired(Reason.UNSUPPORTED, "withdrawn", moved_to)

    def _headline(self, verdicts: dict[str, Verdict]) -> str:
        if not self.standing:
            unretired = (id for id, verdict in verdicts.items() if verdict.status != Status.RETIRED)
            return next(unretired, list(self.answers)[-1])
        for status in (Status.VERIFIED, Status.CONFIRMED):
            if passing := [answer for answer in self.standing if verdicts[answer.id].status == status]:
                return max(passing, key=lambda answer: (len(answer.broader), answer.id in self.accepted[:1])).id
        return max(self.standing, key=lambda answer: weigh(self.tallies[answer.id].supporters)).id

    def _challenged(self) -> bool:
        if self.decision is None or not self.ruled:
            return False
        revived = any(p.agrees and p.answer_id in self.decision.rejected for p in self.heard)
        return revived or any(self.tallies[id].dissenters for id in self.accepted)


def retired(reason: Reason, retired_as: str, successor_id: str | None = None) -> Verdict:
    return Verdict(Status.RETIRED, reason, retired_as=retired_as, successor_id=successor_id)
