"""Turning loaded cases, in memory, into what they were at an earlier time."""

from collections.abc import Iterable
from datetime import datetime

from deliberation import rule
from deliberation.claims.loading import Case
from deliberation.models import Claim, StatusChange
from deliberation.rule import Status


def rewind(cases: Iterable[Case], moment: datetime) -> list[Case]:
    """What the server knew at that moment. A case that had no claim yet is left out."""
    cases = list(cases)
    claim_ids = [claim.id for case in cases for claim in case.claims]
    changes = StatusChange.objects.filter(claim_id__among=claim_ids, at__lte=moment).order_by("at", "id")
    latest = {change.claim_id: change for change in changes}
    for case in cases:
        case.claims = [claim for claim in case.claims if claim.created_at <= moment]
        case.stances = [stance for stance in case.stances if stance.created_at <= moment]
        newest = {stance.voice: stance.id for stance in case.stances}
        for stance in case.stances:
            stance.live = newest[stance.voice] == stance.id
        for claim in case.claims:
            _set_back(claim, latest.get(claim.id))
        headline_status = case.headline.status if case.headline else Status.RETIRED
        case.question.status = rule.question_status(headline_status, [claim.status for claim in case.claims])
        case.question.challenged = case.question.evidence_lost = False
        if case.resolution and case.resolution.created_at > moment:
            case.resolution = None
    return [case for case in cases if case.claims]


def _set_back(claim: Claim, then: StatusChange | None) -> None:
    then = then or StatusChange(status=rule.AT_BIRTH.status, reason=rule.AT_BIRTH.reason, leads=True, holds=True)
    if then.retired_as != claim.retired_as:
        claim.successor_id = ""
    for column in Claim.JUDGED:
        setattr(claim, column, getattr(then, column))
