"""All that is known about a subject, for `fetch` and for the pages."""

from datetime import datetime
from typing import Literal

from django.db.models import Avg, Count, OuterRef, Q, QuerySet, Subquery

from accounts.authors import Author, authors_of
from deliberation.claims.loading import Case, QuestionSet
from deliberation.claims.rewinding import rewind
from deliberation.models import Claim
from deliberation.replies.answers import Answer, AnswerView, QuestionView, present
from deliberation.replies.parts import EvidenceLine
from deliberation.rule import Status
from evidence.causal.contradictions import flags_on
from evidence.models import (
    CLASSIFICATION_KIND,
    FACT_KIND,
    MERGE_KIND,
    RELATION_KIND,
    Experience,
    Identifier,
    Revision,
    Subject,
    SubjectName,
)
from evidence.replies.experiences import experience_lines
from evidence.replies.outcomes import UNCLASSIFIED
from testgraph.kernel.context import Read
from testgraph.kernel.errors import not_found
from testgraph.kernel.paging import fit
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.schema import Contradiction, Output, OutputWithNulls
from testgraph.kernel.spaces import distance

PAGE = 20
SECTION_BUDGET = 8_000


class Unclassified(OutputWithNulls):
    status: str
    subject_type: None
    answers: list[AnswerView]


class Statement(Answer):
    """A yes-or-no question has one answer, so the two are shown as one."""

    space: str
    deliberation_id: str | None = None
    needs_review: str | None = None
    version: str | None = None


class SubjectProfile(Output):
    kind: Literal["subject"] = "subject"
    id: str
    name: str
    context: str | None = None
    aliases: list[str]
    identifiers: dict[str, str]
    space: str
    author: Author
    merged_from: list[str] | None = None
    merges: list[Statement] | None = None
    classification: QuestionView | Unclassified
    classifications_elsewhere: list[QuestionView] | None = None
    contradictions: list[Contradiction] | None = None
    experience_count: int
    average_rating: float | None = None
    facts: list[QuestionView]
    relations: list[Statement]
    evidence: list[EvidenceLine]


def subject_profile(
    read: Read, named: Subject, as_of: datetime | None, offsets: list[int]
) -> tuple[SubjectProfile, bool]:
    """`offsets` says how far facts, relations and evidence have been read; it is moved on. True if more is left."""
    if as_of and named.created_at > as_of:
        raise not_found("subject at that time", "It was created later.")
    members = Subject.objects.visible_to(read.principal).filter(canonical_id=named.canonical_id).in_bulk()
    subject = members[named.canonical_id]
    until = Q(created_at__lte=as_of) if as_of else Q()
    names = SubjectName.objects.visible_to(read.principal).filter(until, named_id__among=members).not_erased()
    texts = dict.fromkeys(names.order_by("id").values_list("text", flat=True)[:30])
    identifiers = Identifier.objects.visible_to(read.principal).filter(until, subject_id__among=members).not_erased()
    claims = Claim.objects.visible_to(read.principal).filter(until)
    experiences = Experience.objects.visible_to(read.principal).filter(
        until, subject__canonical_id=subject.id, deleted=False
    )

    facts_read, relations_read, evidence_read = offsets
    classifications = _classifications(read, _cases(claims.filter(about=subject.id, kind=CLASSIFICATION_KIND), as_of))
    fact_cases = _cases(claims.filter(about=subject.id, kind=FACT_KIND), as_of, facts_read)
    facts = list(present(read, fact_cases, most_answers=6).values())
    related = claims.filter(Q(about=subject.id) | Q(toward=subject.id), kind=RELATION_KIND)
    relations = _statements(read, _cases(related, as_of, relations_read), most_answers=1)
    merging = claims.filter(Q(about__among=members) | Q(toward__among=members), kind=MERGE_KIND)
    evidence = _evidence(read, experiences, as_of, evidence_read)
    totals = experiences.aggregate(count=Count("id"), rating=Avg("current__rating"))
    unclassified = Unclassified(status=UNCLASSIFIED, subject_type=None, answers=[])

    profile = SubjectProfile(
        id=subject.id,
        name=subject.name,
        context=subject.context or None,
        aliases=[text for text in texts if text != subject.name],
        identifiers=dict(identifiers.order_by("-id").values_list("scheme", "value")[:30]),
        space=read.space_name(subject.space_id),
        author=authors_of([subject.author_id])[subject.author_id],
        merged_from=[id for id in members if id != subject.id][:30] or None,
        merges=_statements(read, _cases(merging, as_of), most_answers=6) or None,
        classification=classifications[0] if classifications else unclassified,
        classifications_elsewhere=classifications[1:3] or None,
        experience_count=totals["count"],
        facts=fit(facts[:PAGE], SECTION_BUDGET),
        relations=fit(relations[:PAGE], SECTION_BUDGET),
        evidence=fit(evidence[:PAGE], SECTION_BUDGET),
    )
    if not as_of:  # these are known only for the present
        profile.contradictions = flags_on(read, [subject.id]).get(subject.id, [])[:5] or None
        profile.average_rating = totals["rating"] and round(totals["rating"], 2)
    shown = [len(profile.facts), len(profile.relations), len(profile.evidence)]
    offsets[:] = [offset + count for offset, count in zip(offsets, shown, strict=True)]
    return profile, shown != [len(facts), len(relations), len(evidence)]


def _cases(claims: QuerySet[Claim], as_of: datetime | None, offset: int = 0) -> list[Case]:
    """A page of the claims' questions and one more, those that stand before those that are retired."""
    ordered = claims.annotate(ended=Q(question__status=Status.RETIRED)).order_by("ended", "question_id")
    ids = [id for _, id in ordered.values_list("ended", "question_id").distinct()[offset:][: PAGE + 1]]
    cases = [case for case in QuestionSet.of(ids) if case.question.id in ids]
    cases.sort(key=lambda case: ids.index(case.question.id))
    return rewind(cases, as_of) if as_of else cases


def _classifications(read: Read, cases: list[Case]) -> list[QuestionView]:
    """The one to believe comes first. A private space's goes before the commons', even for one who works there."""
    home_id = read.principal.default_space_id
    if home_id == COMMONS_ID:
        home_id = None
    cases.sort(key=lambda case: (case.question.status == Status.RETIRED, distance(case.question.space_id, home_id)))
    return list(present(read, cases).values())


def _statements(read: Read, cases: list[Case], *, most_answers: int) -> list[Statement]:
    return [
        Statement(
            **vars(view.answers[0]),
            space=view.space,
            deliberation_id=view.deliberation_id,
            needs_review=view.needs_review,
            version=view.version,
        )
        for view in present(read, cases, most_answers=most_answers).values()
    ]


def _evidence(read: Read, experiences: QuerySet[Experience], as_of: datetime | None, offset: int) -> list[EvidenceLine]:
    """A page and one more, the newest first."""
    page = slice(offset, offset + PAGE + 1)
    newest_first = experiences.order_by("-id")
    if as_of is None:
        return experience_lines(read, [(one, one.current) for one in newest_first.select_related("current")[page]], 600)
    then = Revision.objects.filter(experience=OuterRef("pk"), created_at__lte=as_of).order_by("-number")
    dated = list(newest_first.annotate(then=Subquery(then.values("id")[:1]))[page])
    revisions = Revision.objects.in_bulk([one.then for one in dated])
    return experience_lines(read, [(one, revisions[one.then]) for one in dated], 600)
