"""The rule that gives every claim its status. Pure: no database, no clock. docs/concepts.md states it in prose."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

VERSION = 1


class Status(StrEnum):
    PROPOSED = "proposed"
    AGREED = "agreed"
    CONFIRMED = "confirmed"
    VERIFIED = "verified"
    DISPUTED = "disputed"
    OUTVOTED = "outvoted"
    RETIRED = "retired"


WEAKEST_FIRST = [
    Status.RETIRED,
    Status.OUTVOTED,
    Status.DISPUTED,
    Status.PROPOSED,
    Status.AGREED,
    Status.CONFIRMED,
    Status.VERIFIED,
]


def strength(status: str) -> int:
    return WEAKEST_FIRST.index(Status(status))


def weakest(statuses: Iterable[str]) -> Status:
    return Status(min(statuses, key=strength))


class Outcome(StrEnum):
    ACCEPT_ONE = "accept_one"
    SAME_MEANING = "same_meaning"
    KEEP_BOTH = "keep_both"
    CHANGED_OVER_TIME = "changed_over_time"
    REJECT_ALL = "reject_all"
    TEXT = "text"


@dataclass(frozen=True)
class Answer:
    """A claim. Claims with one `meaning` are one answer; `broader` holds the meanings that it implies."""

    id: str
    meaning: str
    broader: frozenset[str] = frozenset()
    proposer: str = ""


@dataclass(frozen=True)
class Position:
    """A voice's live stance, other than a withdrawal."""

    voice: str
    answer_id: str
    agrees: bool = True
    family: str = ""
    blind: bool = False
    counted: bool = True
    grounded: bool = True  # False once all the evidence that it cites is deleted
    after_decision: bool = False


@dataclass(frozen=True)
class Decision:
    """The latest resolution of the question."""

    outcome: Outcome
    accepted: tuple[str, ...]
    rejected: frozenset[str]
    by_person: bool


@dataclass(frozen=True)
class Verdict:
    status: Status
    why: str
    counted: bool = True
    retired_as: str = ""
    successor_id: str | None = None


@dataclass(frozen=True)
class Judgement:
    status: Status
    headline_id: str
    verdicts: dict[str, Verdict]
    challenged: bool = False  # there is dissent from a person's ruling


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


def weigh(positions: Iterable[Position]) -> float:
    """Stances of one family weigh 1, 1/2, 1/4 and so on."""
    return sum(2 - 2 ** (1 - count) for count in Counter(position.family for position in positions).values())


def implies(answer: Answer, other: Answer) -> bool:
    return other.meaning == answer.meaning or other.meaning in answer.broader


def judge(answers: Sequence[Answer], positions: Sequence[Position], decision: Decision | None = None) -> Judgement:
    """Judge one question. `answers` are oldest first."""
    return Evaluation(answers, positions, decision).judgement()


def outdate(judgement: Judgement, successor_id: str) -> Judgement:
    """What becomes of one period's answers once a later period has one."""
    outdated = Verdict(Status.RETIRED, "A later period has a newer value.", True, "outdated", successor_id)
    verdicts = {
        id: verdict if verdict.status == Status.RETIRED else outdated for id, verdict in judgement.verdicts.items()
    }
    return Judgement(Status.RETIRED, judgement.headline_id, verdicts)


def erase(judgement: Judgement) -> Judgement:
    erased = Verdict(Status.RETIRED, "It was erased.", True, "withdrawn")
    return Judgement(Status.RETIRED, judgement.headline_id, dict.fromkeys(judgement.verdicts, erased))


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
        disputed = any(verdict.status == Status.DISPUTED for verdict in verdicts.values())
        status = Status.DISPUTED if disputed else verdicts[headline_id].status
        return Judgement(status, headline_id, verdicts, self._challenged())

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
        tally = self.tallies[answer.id]
        figures = (
            f"Blind support weighs {weigh(tally.blind):.3g}, from {_some(tally.families, 'model family')}, "
            f"against {tally.against:.3g}"
        )
        rivals = [other for other in self.standing if self._are_rivals(answer, other)]
        if self._is_verified(answer):
            status, why = Status.VERIFIED, "A person ruled so."
        elif any(map(self._is_verified, rivals)):
            status, why = Status.OUTVOTED, "A person ruled for a rival answer."
        elif self._is_confirmed(answer):
            status, why = Status.CONFIRMED, f"Independent voices agree. {figures}."
        elif any(map(self._is_confirmed, rivals)):
            status, why = Status.OUTVOTED, f"A rival answer is confirmed. {figures}."
        elif tally.dissenters:
            status = Status.DISPUTED
            why = (
                f"{_some(len(tally.supporters), 'voice')} for and {tally.dissenters} against. {figures}; "
                f"passing takes {2 * tally.against + 1:.3g} and two families."
            )
        elif answer.meaning in self.accepted_meanings:
            status, why = Status.AGREED, "The voices settled it in a deliberation, which is not independent agreement."
        elif len(tally.supporters) > 1:
            status, why = Status.AGREED, f"{len(tally.supporters)} voices say so, but {_lack_of_independence(tally)}."
        else:
            status, why = Status.PROPOSED, "One voice says so."
        if not all(position.grounded for position in tally.supporters):
            why += " Evidence that it rests on was deleted, so it needs review."
        return Verdict(status, why)

    def _fallen(self, answer: Answer) -> Verdict:
        if self.decision and answer.id in self.decision.rejected:
            successor = next(iter(self.accepted), None)
            if self.decision.outcome == Outcome.CHANGED_OVER_TIME:
                return Verdict(Status.RETIRED, "A resolution found that it changed.", True, "outdated", successor)
            why = "A person ruled against it." if self.ruled else "A deliberation was resolved against it."
            return Verdict(Status.RETIRED, why, True, "overturned", successor)
        if any(p.agrees and not p.counted and p.answer_id == answer.id for p in self.positions):
            return Verdict(Status.PROPOSED, "No counted account supports it, so it changes nothing yet.", False)
        moved_to = next((p.answer_id for p in self.positions if p.agrees and p.voice == answer.proposer), None)
        if moved_to and implies(self.answers[moved_to], answer):
            return Verdict(Status.RETIRED, "Its proposer now gives a more exact answer.", True, "refined", moved_to)
        return Verdict(Status.RETIRED, "No voice supports it any more.", True, "withdrawn", moved_to)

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


def _lack_of_independence(tally: Tally) -> str:
    if len(tally.blind) > 1:
        return "those that answered blind are of one model family"
    return "fewer than two answered blind, on evidence that still stands"


def _some(number: int, noun: str) -> str:
    return f"{number} {noun if number == 1 else noun.replace('family', 'familie') + 's'}"
