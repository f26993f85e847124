"""The whole history of a claim, for `fetch` and for the pages."""

from datetime import datetime
from typing import Literal

from accounts.authors import Author, authors_of
from deliberation import rule
from deliberation.claims.kinds import KINDS
from deliberation.claims.loading import Case, QuestionSet, answers_of
from deliberation.claims.rewinding import rewind
from deliberation.models import Claim, Contribution, Resolution
from deliberation.replies.answers import QuestionView, present, word
from deliberation.replies.lines import (
    ContributionLine,
    ResolutionLine,
    StanceLine,
    contribution_lines,
    resolution_lines,
    stance_lines,
)
from deliberation.replies.parts import AnswerFields, EvidenceLine
from deliberation.rule import Outcome
from testgraph.kernel.context import Read
from testgraph.kernel.errors import not_found
from testgraph.kernel.schema import Output


class Difference(Output):
    claim_id: str
    difference: Literal["naming", "broader", "narrower", "meaning"]


class DeliberationLine(Output):
    id: str
    ending: str | None = None


class StatusLine(Output):
    at: datetime
    status: str
    why: str


class ClaimHistory(AnswerFields):
    kind: Literal["claim"] = "claim"
    claim_kind: str
    about_id: str
    asks: str
    answer: str
    status: str
    why: str
    rule_version: int
    counted: bool
    retired_as: str | None = None
    proposer: Author
    created_at: datetime
    receipt_id: str
    evidence: list[EvidenceLine]
    question: QuestionView
    differences: list[Difference]
    deliberations: list[DeliberationLine]
    votes: list[ContributionLine]
    resolutions: list[ResolutionLine]
    replaced: list[str]
    replaced_by: str | None = None
    history: list[StatusLine]
    stances: list[StanceLine]


def claim_history(read: Read, claim: Claim, as_of: datetime | None = None) -> ClaimHistory:
    case = QuestionSet.of([claim.question_id]).cases[claim.question_id]
    if as_of:
        if claim.created_at > as_of:
            raise not_found("claim at that time", "It was made later.")
        [case] = rewind([case], as_of)
    claim = next(one for one in case.claims if one.id == claim.id)
    wording = word(read, [claim])[claim.id]
    replaced = list(
        Claim.objects.filter(question__key=case.question.key, space_id=claim.space_id, successor_id=claim.id)
    )
    read.show([*(one.id for one in replaced), *filter(None, [claim.successor_id])])
    deliberations = list(case.question.deliberations.order_by("opened_at"))
    resolutions = Resolution.objects.filter(deliberation__in=deliberations) | Resolution.objects.filter(
        id=claim.resolution_id
    )
    votes = Contribution.objects.filter(deliberation__in=deliberations, kind=Contribution.Kind.VOTE)
    changes = claim.changes.order_by("at", "id")
    if as_of:
        deliberations = [one for one in deliberations if one.opened_at <= as_of]
        resolutions = resolutions.filter(created_at__lte=as_of)
        votes = votes.filter(created_at__lte=as_of)
        changes = changes.filter(at__lte=as_of)
        replaced = [one for one in replaced if one.changes.filter(at__lte=as_of, status="retired").exists()]
    return ClaimHistory(
        **vars(wording.fields),
        claim_kind=claim.kind,
        about_id=claim.about,
        asks=wording.question,
        answer=wording.answer,
        status=claim.status,
        why=claim.why,
        rule_version=rule.VERSION,
        counted=claim.counted,
        retired_as=claim.retired_as or None,
        proposer=authors_of([claim.author_id])[claim.author_id],
        created_at=claim.created_at,
        receipt_id=claim.receipt_id,
        evidence=KINDS[claim.kind].evidence(read, [case.question], 5).get(case.question.id, []),
        question=present(read, [case])[case.question.id],
        differences=differences(case, claim),
        deliberations=[DeliberationLine(id=one.id, ending=one.ending or None) for one in deliberations],
        votes=contribution_lines(list(votes.order_by("-created_at")[:20])[::-1]),
        resolutions=resolution_lines(resolutions.order_by("created_at")),
        replaced=[one.id for one in replaced],
        replaced_by=claim.successor_id or None,
        history=[StatusLine(at=one.at, status=one.status, why=one.why) for one in list(changes)[-30:]],
        stances=stance_lines(read, case.stances),
    )


def differences(case: Case, claim: Claim) -> list[Difference]:
    """How each other answer differs: only in its naming, in how exact it is, or in its meaning."""
    answers = {answer.id: answer for answer in answers_of([case])[case.question.id]}
    own = answers.pop(claim.id)
    joined = case.resolution.accepted if case.resolution and case.resolution.outcome == Outcome.SAME_MEANING else ()

    def difference(other: rule.Answer) -> Literal["naming", "broader", "narrower", "meaning"]:
        if other.meaning == own.meaning or (own.id in joined and other.id in joined):
            return "naming"
        if rule.implies(own, other):
            return "broader"
        return "narrower" if rule.implies(other, own) else "meaning"

    return [Difference(claim_id=id, difference=difference(other)) for id, other in list(answers.items())[:50]]
