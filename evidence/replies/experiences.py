"""Experiences as replies show them."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet

from accounts.authors import authors_of
from deliberation.claims.citations import latest_citations
from deliberation.models import PAST, Question, Stance
from deliberation.replies.parts import EvidenceLine
from deliberation.rule import Status
from evidence import queries
from evidence.models import Experience, Revision
from testgraph.kernel.context import Read
from testgraph.kernel.moments import moment_of
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.text import shorten

EXCERPT = 1_500


def live_experiences(subject_id: str) -> QuerySet[Experience]:
    return Experience.objects.filter(subject__canonical_id=subject_id, deleted=False).select_related("current")


def shows_earlier_words(read: Read, experience: Experience) -> bool:
    """What a person has corrected out of a public text is no longer public."""
    if experience.space_id != COMMONS_ID:
        return True
    return read.principal.account_id is not None and experience.author.account_id == read.principal.account_id


def experience_lines(
    read: Read, experiences: Sequence[tuple[Experience, Revision]], length: int = EXCERPT
) -> list[EvidenceLine]:
    read.show(experience.id for experience, _ in experiences)
    authors = authors_of(experience.author_id for experience, _ in experiences)
    return [
        EvidenceLine(
            id=experience.id,
            text=shorten(revision.text, length),
            origin=revision.origin,
            author=authors[experience.author_id],
            source=experience.source or None,
            rating=plain_number(revision.rating),
            date=revision.when or moment_of(experience.created_at),
            revision=revision.number,
        )
        for experience, revision in experiences
    ]


def not_holding(read: Read, experience_ids: list[str]) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """For each experience, the names of its facts that no longer hold, and of those that do not yet."""
    superseded: dict[str, set[str]] = defaultdict(set)
    upcoming: dict[str, set[str]] = defaultdict(set)
    for fact in queries.superseded_facts(experience_ids):
        if fact.space_id in read.principal.visible:
            names = upcoming if fact.status == Status.UPCOMING else superseded
            names[fact.experience_id].add(shorten(fact.field, 60))
    return superseded, upcoming


def with_superseded(read: Read, lines: list[EvidenceLine]) -> list[EvidenceLine]:
    superseded = not_holding(read, [line.id for line in lines])[0]
    for line in lines:
        line.superseded = sorted(superseded[line.id])[:10] or None
    return lines


def evidence_for(read: Read, questions: Sequence[Question], most: int) -> dict[str, list[EvidenceLine]]:
    """What the stances cite, then the subject's latest experiences. Nothing outside the question's own reach."""
    standing = Stance.objects.filter(question__in=questions, live=True).exclude(claim__retired_as__in=PAST)
    stances = dict(standing.values_list("id", "question_id"))
    cited = defaultdict(list)
    for citation in latest_citations(stances, most).order_by("lost", "-id"):
        cited[stances[citation.holder_id]].append(citation.cited_id)
    wanted = {id for ids in cited.values() for id in ids[:most]}
    known = Experience.objects.filter(id__among=wanted, deleted=False).select_related("current").in_bulk()
    chosen = {}
    for question in questions:
        found = {id: known[id] for id in cited[question.id][:most] if id in known}
        if len(found) < most:
            latest = live_experiences(question.about).filter(space_id__within={question.space_id, COMMONS_ID})
            found |= {experience.id: experience for experience in latest.order_by("-id")[:most]}
        chosen[question.id] = list(found.values())[:most]
    everything = list({one.id: one for group in chosen.values() for one in group}.values())
    lines = {line.id: line for line in experience_lines(read, [(one, one.current) for one in everything])}
    return {question_id: [lines[one.id] for one in group] for question_id, group in chosen.items()}


def plain_number(rating: float | None) -> int | float | None:
    if not rating:
        return None
    return int(rating) if rating == int(rating) else rating
