"""The whole story of a claim or a deliberation, for `fetch` and for the pages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from accounts.authors import authors_of
from deliberation import rule
from deliberation.claims.citations import latest_citations
from deliberation.claims.kinds import KINDS
from deliberation.claims.loading import Case, QuestionSet, answers_of
from deliberation.claims.rewinding import rewind
from deliberation.debate.threads import Thread
from deliberation.models import Claim, Contribution, Deliberation, Resolution, Stance
from deliberation.operations import what_is_missing
from deliberation.replies.answers import present, word
from deliberation.rule import Outcome
from testgraph.kernel.context import Read
from testgraph.kernel.errors import not_found
from testgraph.kernel.text import shorten

EXCERPT = 1_500
Story = dict[str, Any]


def claim_history(read: Read, claim: Claim, as_of: datetime | None = None) -> Story:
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
        resolutions, votes = resolutions.filter(created_at__lte=as_of), votes.filter(created_at__lte=as_of)
        changes = changes.filter(at__lte=as_of)
        replaced = [one for one in replaced if one.changes.filter(at__lte=as_of, status="retired").exists()]
    return {
        **wording.fields,
        "claim_kind": claim.kind,
        "about_id": claim.about,
        "asks": wording.question,
        "answer": wording.answer,
        "status": claim.status,
        "why": claim.why,
        "rule_version": rule.VERSION,
        "counted": claim.counted,
        "retired_as": claim.retired_as or None,
        "proposer": authors_of([claim.author_id])[claim.author_id],
        "created_at": claim.created_at,
        "receipt_id": claim.receipt_id,
        "evidence": KINDS[claim.kind].evidence(read, [case.question], 5).get(case.question.id, []),
        "question": present(read, [case])[case.question.id],
        "differences": differences(case, claim),
        "deliberations": [{"id": one.id, "ending": one.ending or None} for one in deliberations],
        "votes": contribution_lines(list(votes.order_by("-created_at")[:20])[::-1]),
        "resolutions": resolution_lines(resolutions.order_by("created_at")),
        "replaced": [one.id for one in replaced],
        "replaced_by": claim.successor_id or None,
        "history": [{"at": one.at, "status": one.status, "why": one.why} for one in changes][-30:],
        "stances": stance_lines(read, case.stances),
    }


def differences(case: Case, claim: Claim) -> list[dict[str, str]]:
    """How each other answer differs: only in its naming, in how exact it is, or in its meaning."""
    answers = {answer.id: answer for answer in answers_of([case])[case.question.id]}
    own = answers.pop(claim.id)
    joined = case.resolution.accepted if case.resolution and case.resolution.outcome == Outcome.SAME_MEANING else ()

    def difference(other: rule.Answer) -> str:
        if other.meaning == own.meaning or (own.id in joined and other.id in joined):
            return "naming"
        return "broader" if rule.implies(own, other) else "narrower" if rule.implies(other, own) else "meaning"

    return [{"claim_id": id, "difference": difference(other)} for id, other in list(answers.items())[:50]]


def deliberation_history(read: Read, deliberation: Deliberation, as_of: datetime | None = None) -> Story:
    thread = Thread(read, deliberation)
    resolutions = deliberation.resolutions.order_by("created_at")
    if as_of:
        if deliberation.opened_at > as_of:
            raise not_found("deliberation at that time", "It was opened later.")
        if deliberation.closed_at and deliberation.closed_at > as_of:
            deliberation.closed_at, deliberation.ending = None, ""
        thread.contributions = [one for one in thread.contributions if one.created_at <= as_of]
        resolutions = resolutions.filter(created_at__lte=as_of)
        rewind([thread.case] if thread.case else [], as_of)
    case, opening = thread.case, next((c for c in thread.contributions if c.kind == Contribution.Kind.OPENING), None)
    story: Story = {
        "asks": question_of(read, [deliberation], may_show=True)[deliberation.id],
        "open": deliberation.closed_at is None,
        "ending": deliberation.ending or None,
        "opened_at": deliberation.opened_at,
        "addressed_to": opening.addressed_to or None if opening else None,
        "acceptance_criteria": thread.criteria,
        "outcomes": [Outcome.TEXT],
        "version": thread.version if deliberation.space_id in read.principal.rules_in else None,
    }
    if case and case.claims:
        story["about_id"] = case.question.about
        story["question"] = present(read, [case])[case.question.id]
        story["evidence"] = KINDS[case.question.kind].evidence(read, [case.question], 5).get(case.question.id, [])
        story["stances"] = stance_lines(read, case.live_stances[:40])
        story["outcomes"] = [outcome for outcome in Outcome if outcome != Outcome.TEXT]
    elif deliberation.contradiction_id:
        read.show([deliberation.contradiction_id])
        story["contradiction"] = {"claim_id": deliberation.contradiction_id, "sides": thread.sides}
        story["outcomes"] = [Outcome.ACCEPT_ONE, Outcome.KEEP_BOTH, Outcome.CHANGED_OVER_TIME, Outcome.REJECT_ALL]
    if deliberation.closed_at is None:
        story["proposals"] = [
            {
                "proposal_id": proposal.id,
                "approvals": len(thread.approvals(proposal)),
                "criteria": [asdict(check) for check in thread.checks(proposal)],
                "missing": what_is_missing(thread, proposal),
            }
            for proposal in thread.proposals[-3:]
        ]
    live = {last.id for last in thread.live_votes().values()}
    story["resolutions"] = resolution_lines(resolutions)
    story["contributions"] = contribution_lines(thread.contributions, live)
    return story


def question_of(read: Read, deliberations: Sequence[Deliberation], *, may_show: bool) -> dict[str, str]:
    """What each deliberation asks. Without `may_show`, a question that has a blind form is put in that form."""
    texts: dict[str, str] = {}
    free = [one.id for one in deliberations if not one.question_id and not one.contradiction_id]
    openings = Contribution.objects.filter(deliberation_id__among=free, kind=Contribution.Kind.OPENING)
    for deliberation_id, text in openings.order_by("-id").values_list("deliberation_id", "text") if free else ():
        texts[deliberation_id] = shorten(text, EXCERPT if may_show else 300)

    asked: dict[str, str] = {}
    questions = [one.question for one in deliberations if one.question]
    for kind in KINDS.values():
        if own := [question for question in questions if question.kind == kind.name]:
            asked |= dict(zip((question.id for question in own), kind.ask(read, own) or (), strict=False))
    leading = Claim.objects.filter(question_id__among=[q.id for q in questions if q.id not in asked], leads=True)
    claims = [*leading, *(one.contradiction for one in deliberations if one.contradiction)]
    wordings = word(read, claims)
    asked |= {claim.question_id: wordings[claim.id].question for claim in leading}
    for one in deliberations:
        if one.question_id:
            texts[one.id] = asked.get(one.question_id, "A question that a merge has joined to another")
        elif one.contradiction_id:
            texts[one.id] = f"{wordings[one.contradiction_id].answer}, yet both hold. Which is right?"
    return texts


def stance_lines(read: Read, stances: Sequence[Stance]) -> list[Story]:
    read.show(stance.claim_id for stance in stances)
    authors, cited = authors_of(s.author_id for s in stances), citation_lines(s.id for s in stances)
    return [
        {
            "id": stance.id,
            "claim_id": stance.claim_id,
            "stance": stance.position,
            "author": authors[stance.author_id],
            "declared_model": stance.source_model,
            "family": stance.family,
            "blind": stance.blind,
            "live": stance.live and not stance.muted,
            "counted": stance.counted,
            "confidence": stance.confidence,
            "reason": shorten(stance.reason, EXCERPT) or None,
            "evidence": cited[stance.id],
            "at": stance.created_at,
        }
        for stance in stances
    ]


def contribution_lines(contributions: Sequence[Contribution], live: set[str] | None = None) -> list[Story]:
    authors, cited = authors_of(c.author_id for c in contributions), citation_lines(c.id for c in contributions)
    return [
        {
            "id": one.id,
            "kind": one.kind,
            "text": shorten(one.text, EXCERPT),
            "outcome": one.outcome or None,
            "accept": one.accepted or None,
            "proposal_id": one.replies_to_id,
            "vote": one.vote or None,
            "live": one.id in live if live is not None and one.vote else None,
            "author": authors[one.author_id],
            "declared_model": one.source_model,
            "evidence": cited[one.id] or None,
            "at": one.created_at,
        }
        for one in contributions
    ]


def resolution_lines(resolutions: Iterable[Resolution]) -> list[Story]:
    resolutions = list(resolutions)[-10:]
    authors = authors_of(made.author_id for made in resolutions)
    return [
        {
            "id": made.id,
            "outcome": made.outcome,
            "accepted": made.accepted,
            "rejected": made.rejected,
            "reason": shorten(made.text, EXCERPT),
            "by_person": made.by_person,
            "author": authors[made.author_id],
            "overturns_id": made.overturns_id or None,
            "at": made.created_at,
        }
        for made in resolutions
    ]


def citation_lines(holder_ids: Iterable[str]) -> dict[str, list[Story]]:
    lines: dict[str, list[Story]] = defaultdict(list)
    for citation in latest_citations(holder_ids, 10).order_by("id"):
        shown = {"deleted": True} if citation.lost else {"quote": shorten(citation.quote, 300) or None}
        lines[citation.holder_id].append({"id": citation.cited_id, **shown})
    return lines
