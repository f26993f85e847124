"""Questions and their answers as replies show them. Showing an answer here records that it was seen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.conf import settings

from accounts.authors import Author, authors_of
from deliberation.claims.asserting import Taken
from deliberation.claims.kinds import KINDS, Wording, by_kind
from deliberation.claims.loading import Case
from deliberation.models import Claim, Deliberation, Stance
from deliberation.replies.parts import AnswerFields
from deliberation.rule import Status, strength
from testgraph.kernel.context import Read
from testgraph.kernel.schema import Output
from testgraph.kernel.text import count_of, shorten

MAX_ANSWERS = 12
MAX_SUPPORTERS = 6
MAX_EXPLAINED = 20  # a larger batch gets no `why` for each claim


class Supporter(Author):
    declared_model: str
    blind: bool


class Answer(AnswerFields):
    claim_id: str
    status: str
    author: Author
    objections: int | None = None
    counted: bool | None = None
    retired_as: str | None = None
    successor_id: str | None = None


class ExplainedAnswer(Answer):
    why: str


class AnswerView(ExplainedAnswer):
    supporters: list[Supporter]


class QuestionView(AnswerFields):
    """The headline answer's own fields are repeated at this level."""

    question_id: str
    status: str
    space: str
    claim_id: str
    answers: list[AnswerView]
    more_answers: int | None = None
    all_mean: str | None = None
    valid_from: str | None = None
    deliberation_id: str | None = None
    needs_review: str | None = None
    version: str | None = None  # what a person's ruling is tied to


class ClaimOutcome(Output):
    """What became of one claim of a write."""

    claim_id: str
    status: str
    blind: bool
    counted: bool | None = None
    deliberation_id: str | None = None
    why: str | None = None
    answers: list[ExplainedAnswer] | None = None


def word(read: Read, claims: Sequence[Claim]) -> dict[str, Wording]:
    read.show(claim.id for claim in claims)
    return {
        claim.id: wording
        for kind, group in by_kind(claims)
        for claim, wording in zip(group, kind.word(read, group), strict=True)
    }


def present(read: Read, cases: Iterable[Case], *, most_answers: int = MAX_ANSWERS) -> dict[str, QuestionView]:
    cases = [case for case in cases if case.claims]
    listed = {case.question.id: sorted(case.claims, key=_strongest_first)[:most_answers] for case in cases}
    claims = [claim for group in listed.values() for claim in group]
    wordings = word(read, claims)
    stances = defaultdict(list)
    for stance in (stance for case in cases for stance in case.live_stances):
        stances[stance.claim_id].append(stance)
    authors = authors_of(record.author_id for claim in claims for record in (claim, *stances[claim.id]))
    deliberations = open_deliberations(case.question.id for case in cases if case.question.is_open)

    views = {}
    for case in cases:
        question = case.question
        shown = listed[question.id]
        rivals = [claim for claim in case.claims if claim.status == Status.DISPUTED]
        views[question.id] = QuestionView(
            **vars(wordings[shown[0].id].fields),
            question_id=question.id,
            status=question.status,
            space=read.space_name(question.space_id),
            claim_id=shown[0].id,
            answers=[_answer(claim, wordings[claim.id], stances[claim.id], authors) for claim in shown],
            more_answers=len(case.claims) - len(shown) or None,
            all_mean=KINDS[question.kind].common_ground(read, rivals) if len(rivals) > 1 else None,
            valid_from=question.period or None,
            deliberation_id=deliberations.get(question.id),
            needs_review=_review_note(case),
        )
        if question.space_id in read.principal.rules_in:
            views[question.id].version = case.version
    return views


def open_deliberations(question_ids: Iterable[str]) -> dict[str, str]:
    if not (ids := set(question_ids)):
        return {}
    return dict(Deliberation.objects.filter(question_id__among=ids, closed_at=None).values_list("question_id", "id"))


def outcomes(read: Read, taken: Sequence[Taken]) -> list[ClaimOutcome]:
    """A line for each claim of a batch, with the rivals only where there is something to look at."""
    read.show(one.claim.id for one in taken)
    notable = [one.case for one in taken if len(one.case.claims) > 1 or one.claim.status == Status.RETIRED]
    views = present(read, notable[:10], most_answers=4)
    deliberations = open_deliberations(one.case.question.id for one in taken if one.case.question.is_open)
    lines = []
    for one in taken:
        question_id = one.case.question.id
        line = ClaimOutcome(
            claim_id=one.claim.id,
            status=one.claim.status,
            blind=one.stance.blind,
            counted=None if one.claim.counted else False,
            deliberation_id=deliberations.get(question_id),
        )
        if len(taken) <= MAX_EXPLAINED:
            line.why = one.claim.why
        if view := views.get(question_id):
            line.answers = [ExplainedAnswer(**vars(answer)) for answer in view.answers]
        lines.append(line)
    return lines


def advice(taken: Sequence[Taken]) -> str | None:
    """The useful next call after a write that made claims."""
    notes = []
    if opened := {one.case.question.id for one in taken if one.case.question.is_open}:
        notes.append(
            f"{count_of(len(opened), 'question')} in dispute; every answer is kept. If yours is wrong, or only another "
            "wording of a rival, give that answer instead. Otherwise fetch the deliberation_id and argue with "
            f"submit_contribution, and tell the user, who can rule at {settings.BASE_URL}/review"
        )
    if any(one.claim.status == Status.RETIRED and one.stance.position == "agree" for one in taken):
        notes.append("A claim you made stays retired; its `why` and `successor_id` explain. Fetch it for its story.")
    if any(not one.stance.counted for one in taken):
        notes.append("This account is not counted in the commons until it links Google or a moderator trusts it.")
    return " ".join(notes) or None


def _answer(claim: Claim, wording: Wording, stances: list[Stance], authors: dict[str, Author]) -> AnswerView:
    agreeing = [stance for stance in stances if stance.position == Stance.Position.AGREE]
    return AnswerView(
        **vars(wording.fields),
        claim_id=claim.id,
        status=claim.status,
        why=claim.why,
        author=authors[claim.author_id],
        supporters=[
            Supporter(**vars(authors[s.author_id]), declared_model=shorten(s.source_model, 80), blind=s.blind)
            for s in agreeing[:MAX_SUPPORTERS]
        ],
        objections=len(stances) - len(agreeing) or None,
        counted=None if claim.counted else False,
        retired_as=claim.retired_as or None,
        successor_id=claim.successor_id or None,
    )


def _strongest_first(claim: Claim) -> tuple[bool, bool, int]:
    return not claim.leads, not claim.counted, -strength(claim.status)


def _review_note(case: Case) -> str | None:
    if case.question.challenged:
        return "There is dissent from the person's ruling, which stands until they rule again."
    return "Evidence that an answer rests on was deleted." if case.question.evidence_lost else None
