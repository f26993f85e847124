"""What the rule takes, and what it gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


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
_STRENGTH: dict[str, int] = {status: place for place, status in enumerate(WEAKEST_FIRST)}


def strength(status: str) -> int:
    return _STRENGTH[status]


def weakest(statuses: Iterable[str]) -> Status:
    return Status(min(statuses, key=strength))


def question_status(headline_status: str, statuses: Iterable[str]) -> Status:
    """A question is disputed while any of its answers is."""
    return Status.DISPUTED if Status.DISPUTED in statuses else Status(headline_status)


class Reason(StrEnum):
    """Why a claim has its status. The codes are stored, so they stay; deliberation/reasons.py words them."""

    ONE_VOICE = "one_voice"
    NOT_COUNTED = "not_counted"
    ONE_FAMILY = "one_family"
    NOT_BLIND = "not_blind"
    DELIBERATED = "deliberated"
    INDEPENDENT = "independent"
    RULED = "ruled"
    DISSENT = "dissent"
    RIVAL_CONFIRMED = "rival_confirmed"
    RIVAL_RULED = "rival_ruled"
    RULED_AGAINST = "ruled_against"
    RESOLVED_AGAINST = "resolved_against"
    RESOLVED_CHANGED = "resolved_changed"
    REPLACED = "replaced"
    REFINED = "refined"
    UNSUPPORTED = "unsupported"
    ERASED = "erased"


class Figures(NamedTuple):
    """The numbers behind a reason."""

    supporters: int = 0
    dissenters: int = 0
    blind_weight: float = 0
    families: int = 0
    against: float = 0
    evidence_lost: bool = False


NO_FIGURES = Figures()


class Outcome(StrEnum):
    ACCEPT_ONE = "accept_one"
    SAME_MEANING = "same_meaning"
    KEEP_BOTH = "keep_both"
    CHANGED_OVER_TIME = "changed_over_time"
    REJECT_ALL = "reject_all"
    TEXT = "text"


@dataclass(frozen=True)
class Decision:
    """A resolution."""

    outcome: Outcome
    accepted: tuple[str, ...]
    rejected: frozenset[str]
    by_person: bool


@dataclass(frozen=True)
class Answer:
    """A claim. Claims with one `meaning` are one answer; `broader` holds the meanings that it implies."""

    id: str
    meaning: str
    broader: frozenset[str] = frozenset()
    proposer: str = ""


def implies(answer: Answer, other: Answer) -> bool:
    return other.meaning == answer.meaning or other.meaning in answer.broader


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
class Verdict:
    status: Status
    reason: Reason
    figures: Figures = NO_FIGURES
    counted: bool = True
    retired_as: str = ""
    successor_id: str | None = None


# A claim is born so, and its history has a row only where it differs.
AT_BIRTH = Verdict(Status.PROPOSED, Reason.ONE_VOICE)


@dataclass(frozen=True)
class Judgement:
    status: Status
    headline_id: str
    verdicts: dict[str, Verdict]
    challenged: bool = False  # there is dissent from a person's ruling
    evidence_lost: bool = False  # it needs review, because a stance has lost its evidence
