"""Search rows as results. A hit shows only the claims that it was found by, so as not to spoil a blind review."""

import json
from collections import defaultdict
from functools import reduce
from operator import or_
from typing import Literal

from pydantic import Field

from accounts.authors import Author, authors_of
from deliberation.models import Claim
from deliberation.replies.answers import newest_first
from deliberation.rule import Status
from evidence import queries
from evidence.causal.contradictions import flags_on
from evidence.models import CLASSIFICATION_KIND, FACT_KIND, given_date
from evidence.ratings import LaterRating, later_ratings
from evidence.replies.experiences import not_holding, plain_number
from evidence.replies.outcomes import UNCLASSIFIED
from evidence.search.filters import Filters
from evidence.search.ranking import RankedRow
from evidence.search.rows import fact_terms
from evidence.values import value_text
from testgraph.kernel.context import Read
from testgraph.kernel.links import url_of
from testgraph.kernel.moments import moment_of, short
from testgraph.kernel.reading_ahead import read_ahead
from testgraph.kernel.schema import Output
from testgraph.kernel.spaces import nearest
from testgraph.kernel.text import shorten
from testgraph.textindex.analyser import snippet, text_terms

SNIPPET_LENGTH = 320


class Hit(Output):
    id: str
    kind: str
    title: str
    url: str
    snippet: str
    subject_id: str
    type_status: str = Field(description="Of the subject's type. It says nothing about the words")
    status: Literal["disputed"] | None = Field(None, description="Only if something about the subject is")
    disputed: list[str] | None = None
    maybe_wording: bool | None = Field(None, description="Only its type is disputed, and perhaps just in wording")
    superseded: list[str] | None = Field(None, description="Facts saved with this experience that no longer hold")
    upcoming: list[str] | None = Field(None, description="Facts saved with this experience that do not hold yet")
    contradiction_id: str | None = Field(None, description="The deliberation on a contradiction that it is part of")
    subject_type: str | None = None
    context: str | None = None
    located_in: str | None = None
    origin: str | None = None
    author: Author
    space: str
    date: str
    rating: int | float | None = None
    later_rating: LaterRating | None = Field(None, description="The same person has since rated it anew")
    distant: bool | None = Field(None, description="Neither its words nor its meaning are close to the query's")


def hits_for(read: Read, ranked: list[RankedRow], terms: set[str], filters: Filters) -> list[Hit]:
    if not ranked:
        return []
    row_ids = [one.id for one in ranked]
    claim_ids = [claim_id for one in ranked for claim_id in one.claim_ids]
    rows = {row.id: row for row in queries.hit_rows(row_ids)}
    subject_ids = {row.subject_id for row in rows.values()}
    author_ids = {row.author_id for row in rows.values()}
    found_as_subjects = {row.subject_id for row in rows.values() if row.is_subject}

    def statements() -> None:
        authors_of(author_ids)
        queries.has_open_contradiction(read.principal.visible)
        queries.classifications_and_disputes(subject_ids)
        queries.types_of(subject_ids if filters.type_ids or claim_ids else ())
        queries.places_of(subject_ids)
        queries.superseded_facts(row_ids)

    with read_ahead(statements):
        authors = authors_of(author_ids)
        flags = flags_on(read, subject_ids)
        statuses, disputes = _statuses(read, subject_ids)
        types = _matched_types(read, subject_ids, claim_ids, filters)
        places = _matched_places(read, subject_ids, terms, filters)
        superseded, upcoming = not_holding(read, row_ids)
    facts = _matched_facts(read, found_as_subjects, subject_ids, terms, claim_ids, filters)
    later = later_ratings([row for row in rows.values() if row.rater])

    hits = []
    for one in ranked:
        row = rows[one.id]
        subject_id = row.subject_id
        if row.is_subject:
            id = subject_id
            text = shorten(facts.get(subject_id) or row.name, SNIPPET_LENGTH)
        else:
            id = row.id
            text = snippet(row.text or "", terms, SNIPPET_LENGTH, near=one.passage_start)
        hits.append(
            Hit(
                id=id,
                kind="subject" if row.is_subject else "experience",
                title=row.name,
                url=url_of(id),
                snippet=text,
                subject_id=subject_id,
                type_status=_nearest_status(statuses[subject_id], row.space_id),
                status="disputed" if disputes[subject_id] else None,
                disputed=sorted(disputes[subject_id])[:10] or None,
                maybe_wording=_is_only_wording(statuses[subject_id], disputes[subject_id]) or None,
                superseded=sorted(superseded[row.id])[:10] or None,
                upcoming=sorted(upcoming[row.id])[:10] or None,
                contradiction_id=flags[subject_id][0].deliberation_id if subject_id in flags else None,
                subject_type=types.get(subject_id),
                context=row.context or None,
                located_in=places.get(subject_id),
                origin=row.origin,
                author=authors[row.author_id],
                space=read.space_name(row.space_id),
                date=_date(row),
                rating=plain_number(row.rating),
                later_rating=later.get(row.id),
                distant=one.is_distant or None,
            )
        )
    return hits


def _statuses(read: Read, subject_ids: set[str]) -> tuple[dict[str, list[queries.QuestionRow]], dict[str, set[str]]]:
    """For each subject, its classifications, and the names of what is disputed about it."""
    classifications = defaultdict(list)
    disputes = defaultdict(set)
    for question in queries.classifications_and_disputes(subject_ids):
        if question.space_id not in read.principal.visible:
            continue
        if question.status == Status.DISPUTED:
            disputes[question.subject_id].add(shorten(question.predicate or question.kind, 60))
        if question.kind == CLASSIFICATION_KIND:
            classifications[question.subject_id].append(question)
    return classifications, disputes


def _is_only_wording(classifications: list[queries.QuestionRow], disputes: set[str]) -> bool:
    disputed = [one for one in classifications if one.status == Status.DISPUTED]
    return disputes == {CLASSIFICATION_KIND} and all(one.maybe_wording for one in disputed)


def _nearest_status(classifications: list[queries.QuestionRow], space_id: str) -> str:
    return nearest(classifications, space_id)[0].status if classifications else UNCLASSIFIED


def _date(row: queries.HitRow) -> str:
    dated = queries.aware(row.dated)
    return given_date(row.date or "", dated) if row.experienced_at else moment_of(dated)


def _matched_types(read: Read, subject_ids: set[str], claim_ids: list[str], filters: Filters) -> dict[str, str]:
    if not filters.type_ids and not claim_ids:
        return {}
    wanted = set(filters.type_ids)
    visible = read.principal.visible
    rows = [row for row in queries.types_of(subject_ids) if row.space_id in visible]
    rows = [row for row in rows if row.type_id in wanted or row.claim_id in claim_ids]
    read.show(row.claim_id for row in rows)
    rows.sort(key=lambda row: (row.leads, row.claim_id))  # a headline answer comes last, and so is the one shown
    return {row.subject_id: row.name for row in rows}


def _matched_places(read: Read, subject_ids: set[str], terms: set[str], filters: Filters) -> dict[str, str]:
    read.show(claim_id for subject_id in subject_ids for claim_id in filters.related_by.get(subject_id, ()))
    places = {}
    for place in queries.places_of(subject_ids):
        if place.space_id not in read.principal.visible:
            continue
        if filters.related_by or terms.intersection(text_terms(place.name)):
            read.show([place.claim_id])
            places[place.subject_id] = place.name
    return places


def _matched_facts(
    read: Read,
    subject_row_ids: set[str],
    subject_ids: set[str],
    terms: set[str],
    claim_ids: list[str],
    filters: Filters,
) -> dict[str, str]:
    """Only the facts that the query or a filter matched. The others stay unseen."""
    if not subject_row_ids and not filters.matched_facts:
        return {}
    facts = Claim.objects.visible_to(read.principal).filter(kind=FACT_KIND, holds=True)
    filtered = set()
    if filters.matched_facts:
        filtered = set(
            facts.filter(reduce(or_, filters.matched_facts), about__among=subject_ids).values_list("id", flat=True)
        )
        read.show(filtered)
    if not subject_row_ids:
        return {}
    lines = defaultdict(list)
    on_subject_rows = facts.filter(about__among=subject_row_ids).only(
        "about", "content", "status", "date", "created_at"
    )
    by_meaning = {claim_id: place for place, claim_id in enumerate(claim_ids)}  # the closest come first
    for claim in sorted(newest_first(on_subject_rows), key=lambda claim: by_meaning.get(claim.id, len(by_meaning))):
        if claim.id in filtered or claim.id in by_meaning or terms.intersection(fact_terms(claim.content)):
            read.show([claim.id])
            fact = json.loads(claim.content)
            value = shorten(value_text(fact["value"]), 120)
            lines[claim.about].append(f"{fact['name']}: {value} ({claim.status}, {short(claim.date)})")
    return {subject_id: "; ".join(shown) for subject_id, shown in lines.items()}
