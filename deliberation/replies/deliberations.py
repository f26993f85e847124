"""A deliberation with all that was said in it, and what its proposals still lack."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from django.db.models import QuerySet

from accounts.authors import Author, authors_of
from deliberation.claims.kinds import KINDS
from deliberation.claims.rewinding import rewind
from deliberation.debate.threads import Check, Thread
from deliberation.debate.votes import voices_needed
from deliberation.models import Claim, Contribution, Deliberation, Resolution
from deliberation.replies.answers import QuestionView, present, word
from deliberation.replies.lines import (
    EXCERPT,
    ContributionLine,
    ResolutionLine,
    StanceLine,
    contribution_lines,
    resolution_lines,
    stance_lines,
)
from deliberation.replies.parts import EvidenceLine, Side
from deliberation.rule import Outcome
from testgraph.kernel.context import Read
from testgraph.kernel.errors import not_found
from testgraph.kernel.paging import fit
from testgraph.kernel.schema import Output
from testgraph.kernel.text import shorten

MOST_ON_A_PAGE = 120


class CriteriaInForce(Output):
    min_voices: int | None = None
    min_families: int | None = None
    critique_made: bool | None = None
    evidence_cited: bool | None = None
    proposer_searched: bool | None = None
    proposer_read_evidence: bool | None = None
    no_open_objection: bool | None = None


class Missing(Output):
    """What a proposal needs before it can be recorded as the resolution."""

    approval_from: list[Author] | None = None
    criteria: dict[str, str] | None = None
    approval: str | None = None

    def __bool__(self) -> bool:
        return bool(self.approval_from or self.criteria or self.approval)


class ProposalProgress(Output):
    proposal_id: str
    approvals: int
    criteria: list[Check]
    missing: Missing


class ContradictionSides(Output):
    claim_id: str
    sides: list[Side]


class DeliberationHistory(Output):
    kind: Literal["deliberation"] = "deliberation"
    asks: str
    open: bool
    ending: str | None = None
    overturned: bool | None = None  # it ended in a resolution that no longer stands
    opened_at: datetime
    addressed_to: str | None = None
    acceptance_criteria: CriteriaInForce
    outcomes: list[Outcome]
    version: str | None = None
    # On a question
    about_id: str | None = None
    question: QuestionView | None = None
    evidence: list[EvidenceLine] | None = None
    stances: list[StanceLine] | None = None
    # On a contradiction
    contradiction: ContradictionSides | None = None
    # While it is open
    proposals: list[ProposalProgress] | None = None

    resolutions: list[ResolutionLine]
    contributions: list[ContributionLine]


def deliberation_page(
    read: Read, deliberation: Deliberation, as_of: datetime | None, start: int
) -> tuple[DeliberationHistory, bool]:
    """With about a page of contributions, and whether more follow. An AI is told how the debate stands only once."""
    heard = deliberation.contributions.filter(muted=False).order_by("created_at", "id")
    heard = heard.filter(created_at__lte=as_of) if as_of else heard
    found = list(heard[start : start + MOST_ON_A_PAGE + 1])
    page = found[: len(fit(one.text[:EXCERPT] for one in found[:MOST_ON_A_PAGE]))]
    thread = Thread(read, deliberation)
    is_an_ai = not read.principal.is_person and read.principal.connection_id
    is_brief = start and is_an_ai
    if is_brief or (is_an_ai and not heard.filter(kind__in=Contribution.PROPOSALS).exists()):
        thread.contributions = list(heard.filter(kind=Contribution.Kind.OPENING))  # only a proposal needs the others
    if as_of:
        _rewind_thread(thread, as_of)
    history = DeliberationHistory(
        asks=question_of(read, [deliberation], may_show=True)[deliberation.id],
        open=deliberation.closed_at is None,
        ending=deliberation.ending or None,
        opened_at=deliberation.opened_at,
        addressed_to=_addressee(thread),
        acceptance_criteria=criteria_in_force(thread),
        outcomes=_outcomes(thread),
        resolutions=[],
        contributions=contribution_lines(page, _live_among(heard, page)),
    )
    if not is_brief:
        _add_standing(history, thread, as_of)
    elif thread.case:  # an argument gives the answers away
        read.show(claim.id for claim in thread.case.claims)
    return history, len(page) < len(found)


def _live_among(heard: QuerySet[Contribution], page: list[Contribution]) -> set[str]:
    voices = {one.voice for one in page if one.vote}
    words = heard.filter(voice__within=voices, kind__in=(Contribution.Kind.VOTE, *Contribution.PROPOSALS))
    return set(dict(words.values_list("voice", "id")).values()) if voices else set()


def _outcomes(thread: Thread) -> list[Outcome]:
    if thread.case and thread.case.claims:
        return [outcome for outcome in Outcome if outcome != Outcome.TEXT]
    if thread.deliberation.contradiction_id:
        return [Outcome.ACCEPT_ONE, Outcome.KEEP_BOTH, Outcome.CHANGED_OVER_TIME, Outcome.REJECT_ALL]
    return [Outcome.TEXT]


def _add_standing(history: DeliberationHistory, thread: Thread, as_of: datetime | None) -> None:
    read, deliberation = thread.read, thread.deliberation
    resolutions = deliberation.resolutions.order_by("created_at")
    if as_of:
        resolutions = resolutions.filter(created_at__lte=as_of)
    elif thread.standing_resolution:  # the ruling that took its place has a thread of its own
        resolutions |= Resolution.objects.filter(id=thread.standing_resolution.id)
    history.resolutions = resolution_lines(resolutions)
    history.version = thread.version if deliberation.space_id in read.principal.rules_in else None
    if own := [line for line in history.resolutions if line.deliberation_id == deliberation.id]:
        history.overturned = not (history.open or as_of or own[-1].in_force) or None
    case = thread.case
    if case and case.claims:
        question = case.question
        history.about_id = question.about
        history.question = present(read, [case])[question.id]
        history.evidence = KINDS[question.kind].evidence(read, [question], 5).get(question.id, [])
        history.stances = stance_lines(read, case.live_stances[:40])
    elif deliberation.contradiction_id:
        read.show([deliberation.contradiction_id])
        history.contradiction = ContradictionSides(claim_id=deliberation.contradiction_id, sides=thread.sides)
    if history.open:
        history.proposals = [_progress(thread, proposal) for proposal in thread.proposals[-3:]]


def criteria_in_force(thread: Thread) -> CriteriaInForce:
    return CriteriaInForce.model_validate(thread.criteria)


def what_is_missing(thread: Thread, proposal: Contribution) -> Missing:
    approvals = thread.approvals(proposal)
    silent = [party.id for voice, party in thread.parties().items() if voice not in approvals]
    return Missing(
        approval_from=list(authors_of(silent[:50]).values()) or None,
        criteria={check.criterion: check.finding for check in thread.checks(proposal) if not check.met} or None,
        approval=_lack_of_approval(thread, len(approvals), is_awaited=bool(silent)),
    )


def _lack_of_approval(thread: Thread, count: int, *, is_awaited: bool) -> str | None:
    if not count:
        return "No counted voice approves it."
    space = thread.read.principal.visible[thread.deliberation.space_id]
    if count >= voices_needed(space.kind) or is_awaited:
        return None
    return f"One voice decides nothing for others: a second {'account' if space.is_commons else 'voice'} must approve."


def question_of(read: Read, deliberations: Sequence[Deliberation], *, may_show: bool) -> dict[str, str]:
    """What each deliberation asks. Without `may_show`, a question that has a blind form is put in that form."""
    texts: dict[str, str] = {}
    free = [one.id for one in deliberations if not one.question_id and not one.contradiction_id]
    openings = Contribution.objects.filter(deliberation_id__among=free, kind=Contribution.Kind.OPENING, muted=False)
    if free:
        texts = dict.fromkeys(free, "A question that was set aside")
        for deliberation_id, text in openings.order_by("-id").values_list("deliberation_id", "text"):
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


def _rewind_thread(thread: Thread, moment: datetime) -> None:
    """Turn it, in memory, into what it was at that time."""
    deliberation = thread.deliberation
    if deliberation.opened_at > moment:
        raise not_found("deliberation at that time", "It was opened later.")
    if deliberation.closed_at and deliberation.closed_at > moment:
        deliberation.closed_at = None
        deliberation.ending = ""
    thread.contributions = [one for one in thread.contributions if one.created_at <= moment]
    if thread.case:
        rewind([thread.case], moment)


def _addressee(thread: Thread) -> str | None:
    for one in thread.contributions:
        if one.kind == Contribution.Kind.OPENING:
            return one.addressed_to or None
    return None


def _progress(thread: Thread, proposal: Contribution) -> ProposalProgress:
    return ProposalProgress(
        proposal_id=proposal.id,
        approvals=len(thread.approvals(proposal)),
        criteria=thread.checks(proposal),
        missing=what_is_missing(thread, proposal),
    )
