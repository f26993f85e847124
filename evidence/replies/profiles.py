"""All that is known about a subject or an experience, for `fetch` and for the pages."""

import json
from datetime import datetime
from typing import Any

from django.db.models import Avg, Count, OuterRef, Q, Subquery

from accounts.authors import authors_of
from deliberation.claims.loading import QuestionSet
from deliberation.claims.rewinding import rewind
from deliberation.models import Claim, Question
from deliberation.replies.answers import QuestionView, present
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
from evidence.operations.experiences import UNCLASSIFIED
from evidence.replies.experiences import experience_lines, plain_number
from testgraph.kernel.context import Read
from testgraph.kernel.errors import not_found
from testgraph.kernel.paging import fit
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.text import shorten

PAGE = 20
Profile = dict[str, Any]


def subject_profile(read: Read, named: Subject, as_of: datetime | None, offsets: list[int]) -> tuple[Profile, bool]:
    """`offsets` says how far facts, relations and evidence have been read; it is moved on. True if more is left."""
    if as_of and named.created_at > as_of:
        raise not_found("subject at that time", "It was created later.")
    members = Subject.objects.visible_to(read.principal).filter(canonical_id=named.canonical_id).in_bulk()
    subject = members[named.canonical_id]
    until = {"created_at__lte": as_of} if as_of else {}
    names = SubjectName.objects.visible_to(read.principal).filter(named_id__among=members, **until).order_by("id")
    names = names.exclude(text="")
    identifiers = Identifier.objects.visible_to(read.principal).filter(subject_id__among=members, **until)
    identifiers = identifiers.exclude(value="")
    claims = Claim.objects.visible_to(read.principal).filter(**until)

    def views(found: Any, offset: int = 0, most_answers: int = 6) -> list[QuestionView]:
        standing_first = found.annotate(ended=Q(question__status=Status.RETIRED)).order_by("ended", "question_id")
        ids = [id for _, id in standing_first.values_list("ended", "question_id").distinct()[offset:][: PAGE + 1]]
        cases = [case for case in QuestionSet.of(ids) if case.question.id in ids]
        presented = present(read, rewind(cases, as_of) if as_of else cases, most_answers=most_answers)
        return [presented[id] for id in ids if id in presented]

    either_end = Q(about=subject.id) | Q(toward=subject.id)
    classifications = views(claims.filter(about=subject.id, kind=CLASSIFICATION_KIND), most_answers=12)
    home = read.space_name(read.principal.default_space_id or COMMONS_ID)
    classifications.sort(key=lambda view: (view.status == Status.RETIRED, view.space == "commons", view.space != home))
    reports, summary = _reports(read, subject, as_of, offsets[2])
    sections: dict[str, list[Any]] = {
        "facts": views(claims.filter(about=subject.id, kind=FACT_KIND), offsets[0]),
        "relations": [_briefly(view) for view in views(claims.filter(either_end, kind=RELATION_KIND), offsets[1], 1)],
        "evidence": reports,
    }
    profile: Profile = {
        "id": subject.id,
        "name": subject.name,
        "context": subject.context or None,
        "aliases": [text for text in dict.fromkeys(names.values_list("text", flat=True)[:30]) if text != subject.name],
        "identifiers": dict(identifiers.order_by("-id").values_list("scheme", "value")[:30]),
        "space": read.space_name(subject.space_id),
        "author": authors_of([subject.author_id])[subject.author_id],
        "merged_from": [id for id in members if id != subject.id][:30] or None,
        "merges": [
            _briefly(v)
            for v in views(claims.filter(Q(about__among=members) | Q(toward__among=members), kind=MERGE_KIND))
        ]
        or None,
        "classification": classifications[0]
        if classifications
        else {"status": UNCLASSIFIED, "subject_type": None, "answers": []},
        "classifications_elsewhere": classifications[1:3] or None,
        "contradictions": None if as_of else flags_on(read, [subject.id]).get(subject.id, [])[:5] or None,
        **summary,
    }
    more = False
    for index, (name, items) in enumerate(sections.items()):
        profile[name] = fit(items[:PAGE], 8_000)
        offsets[index] += len(profile[name])
        more = more or len(profile[name]) < len(items)
    return profile, more


def experience_profile(read: Read, experience: Experience, as_of: datetime | None) -> tuple[str, Profile]:
    """Its text, and the rest. It shows no type, so that reading the evidence does not spoil a blind review."""
    revisions = experience.revisions.filter(**({"created_at__lte": as_of} if as_of else {})).order_by("-number")
    latest = list(revisions.select_related("subject")[:PAGE])
    is_own = read.principal.account_id is not None and experience.author.account_id == read.principal.account_id
    moderates = experience.space_id in read.principal.rules_in and experience.current.taken_down
    if not latest or (experience.deleted and not (is_own or moderates)):
        raise not_found("experience")
    said = latest[0]
    subject = Subject.objects.get(id=said.subject.canonical_id)
    assessments = experience.assessments.visible_to(read.principal).filter(
        **({"created_at__lte": as_of} if as_of else {})
    )
    recent = list(assessments.order_by("-id")[:10])
    authors = authors_of(record.author_id for record in (experience, *latest, *recent))
    questions = Question.objects.visible_to(read.principal).filter(about=subject.id, status=Status.DISPUTED)
    read.show([experience.id])
    verbatim = said.origin == Experience.Origin.VERBATIM
    return said.text, {
        "subject_id": subject.id,
        "subject": subject.name,
        "origin": said.origin,
        "words_of": "a person, as relayed by the author" if verbatim else "the author, a model or a program",
        "author": authors[experience.author_id],
        "declared_model": experience.source_model,
        "source": experience.source or None,
        "source_ref": experience.source_ref or None,
        "rating": plain_number(said.rating),
        "experienced_at": said.experienced_at,
        "created_at": experience.created_at,
        "space": read.space_name(experience.space_id),
        "receipt_id": experience.receipt_id,
        "deleted": said.deleted,
        "taken_down": said.reason or True if said.taken_down else None,
        "erased": not said.text or None,
        "subject_disputed": questions.exists() or None,
        "revision": said.number,
        "revisions": [
            {"id": one.id, "number": one.number, "at": one.created_at, "author": authors[one.author_id]}
            | {"text": shorten(one.text, 300), "rating": plain_number(one.rating), "deleted": one.deleted}
            | {"reason": shorten(one.reason, 200) or None}
            for one in (latest[:10] if said.number > 1 else [])
        ],
        "assessments": [
            {
                "id": one.id,
                "text": shorten(one.text, 600),
                "confidence": one.confidence,
                "of_revision": one.revision_number,
            }
            | {"data": json.loads(one.data) if 0 < len(one.data) < 600 else None}
            | {"author": authors[one.author_id], "declared_model": one.source_model}
            for one in recent
        ],
    }


def _reports(read: Read, subject: Subject, as_of: datetime | None, offset: int) -> tuple[list[Profile], Profile]:
    experiences = Experience.objects.visible_to(read.principal).filter(subject__canonical_id=subject.id, deleted=False)
    experiences = experiences.filter(**({"created_at__lte": as_of} if as_of else {}))
    page = experiences.order_by("-id")[offset:][: PAGE + 1]
    if as_of:
        then = Revision.objects.filter(experience=OuterRef("pk"), created_at__lte=as_of).order_by("-number")
        dated = list(experiences.annotate(then=Subquery(then.values("id")[:1])).order_by("-id")[offset:][: PAGE + 1])
        revisions = Revision.objects.in_bulk([one.then for one in dated])
        return experience_lines(read, [(one, revisions[one.then]) for one in dated], 600), {
            "experience_count": experiences.count()
        }
    summary = experiences.aggregate(experience_count=Count("id"), average_rating=Avg("current__rating"))
    summary["average_rating"] = summary["average_rating"] and round(summary["average_rating"], 2)
    return experience_lines(read, [(one, one.current) for one in page.select_related("current")], 600), summary


def _briefly(view: QuestionView) -> Profile:
    """A yes-or-no question has one answer, so the two are shown as one."""
    answer = view.answers[0].model_dump(exclude_none=True, exclude={"supporters", "why"})
    return answer | view.model_dump(exclude_none=True, include={"space", "deliberation_id", "needs_review", "version"})
