"""Search rows as results. A hit shows a status but no type, so that finding a subject does not spoil a blind review."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from functools import reduce
from operator import or_
from typing import Any

from pydantic import Field

from accounts.authors import Author, authors_of
from deliberation.models import Claim
from deliberation.rule import Status
from evidence.causal.contradictions import flags_on
from evidence.kinds.facts import value_text
from evidence.models import CLASSIFICATION_KIND, FACT_KIND, LOCATED_IN, RELATION_KIND
from evidence.replies.experiences import plain_number
from evidence.search.filters import Filters
from evidence.search.indexing import fact_terms
from testgraph.kernel import sql
from testgraph.kernel.context import Read
from testgraph.kernel.links import url_of
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.schema import Output
from testgraph.kernel.text import shorten
from testgraph.textindex.analyser import snippet, text_terms

SNIPPET_LENGTH = 320
_ROWS = """
    SELECT w.id, w.space_id, w.is_subject, w.rating, w.dated, s.id, s.name, s.context,
        COALESCE(e.author_id, s.author_id), r.text, r.origin
    FROM evidence_searchrow w
    JOIN evidence_subject s ON s.id = w.subject_id
    LEFT JOIN evidence_experience e ON e.id = w.id
    LEFT JOIN evidence_revision r ON r.id = e.current_id
    WHERE w.id {}
"""
_QUESTIONS = f"""
    SELECT about, space_id, kind, predicate, status FROM deliberation_question
    WHERE about {{}} AND status <> 'retired' AND (kind = '{CLASSIFICATION_KIND}' OR status || '' = 'disputed')
"""
_TYPES = f"""
    SELECT c.leads, c.id, c.toward, c.space_id, c.about, t.name
    FROM deliberation_claim c JOIN taxonomy_subjecttype t ON t.id = c.toward
    WHERE c.about {{}} AND c.kind = '{CLASSIFICATION_KIND}' AND c.holds
"""
_SUPERSEDED = f"""
    SELECT t.cited_id, c.space_id, c.predicate FROM deliberation_citation t
    JOIN deliberation_stance s ON s.id = t.holder_id JOIN deliberation_claim c ON c.id = s.claim_id
    WHERE t.cited_id {{}} AND c.kind = '{FACT_KIND}' AND c.counted AND NOT c.holds AND s.position = 'agree'
"""
_PLACES = f"""
    SELECT c.about, c.space_id, c.id, p.name FROM deliberation_claim c JOIN evidence_subject p ON p.id = c.toward
    WHERE c.about {{}} AND c.kind = '{RELATION_KIND}' AND c.predicate = '{LOCATED_IN}' AND c.holds
"""


class Hit(Output):
    id: str
    kind: str
    title: str
    url: str
    snippet: str
    subject_id: str
    status: str = Field(description="`disputed` if anything about the subject is; else its classification's status")
    disputed: list[str] | None = None
    superseded: list[str] | None = Field(None, description="Facts saved with this experience that no longer hold")
    contradiction_id: str | None = Field(None, description="The deliberation on a contradiction that it is part of")
    subject_type: str | None = None
    context: str | None = None
    located_in: str | None = None
    origin: str | None = None
    author: Author
    space: str
    date: datetime
    rating: int | float | None = None


def hits_for(read: Read, row_ids: list[str], terms: set[str], filters: Filters) -> list[Hit]:
    if not row_ids:
        return []
    rows = {row[0]: row[1:] for row in _select(_ROWS, row_ids)}
    subject_ids = {row[4] for row in rows.values()}
    authors, flags = authors_of(row[7] for row in rows.values()), flags_on(read, subject_ids)
    statuses, disputes = _statuses(read, subject_ids)
    types, places = _matched_types(read, subject_ids, filters), _matched_places(read, subject_ids, terms, filters)
    facts = _matched_facts(read, {row[4] for row in rows.values() if row[1]}, subject_ids, terms, filters)

    superseded: dict[str, set[str]] = defaultdict(set)
    for row_id, space_id, predicate in _select(_SUPERSEDED, row_ids):
        superseded[row_id] |= {shorten(predicate, 60)} if space_id in read.principal.visible else set()
    hits = []
    for row_id in row_ids:
        space_id, is_subject, rating, dated, subject_id, name, context, author_id, text, origin = rows[row_id]
        by_space = statuses[subject_id]
        private = next((status for space, status in by_space.items() if space != COMMONS_ID), None)
        status = by_space.get(space_id) or private or by_space.get(COMMONS_ID) or "unclassified"
        hits.append(
            Hit(
                id=subject_id if is_subject else row_id,
                kind="subject" if is_subject else "experience",
                title=name,
                url=url_of(subject_id if is_subject else row_id),
                snippet=shorten(facts.get(subject_id) or name, SNIPPET_LENGTH)
                if is_subject
                else snippet(text, terms, SNIPPET_LENGTH),
                subject_id=subject_id,
                status=Status.DISPUTED if disputes[subject_id] else status,
                disputed=sorted(disputes[subject_id])[:10] or None,
                superseded=sorted(superseded[row_id])[:10] or None,
                contradiction_id=flags[subject_id][0]["deliberation_id"] if subject_id in flags else None,
                subject_type=types.get(subject_id),
                context=context or None,
                located_in=places.get(subject_id),
                origin=origin,
                author=authors[author_id],
                space=read.space_name(space_id),
                date=dated if dated.tzinfo else dated.replace(tzinfo=UTC),
                rating=plain_number(rating),
            )
        )
    return hits


def _statuses(read: Read, subject_ids: set[str]) -> tuple[dict[str, dict[str, str]], dict[str, set[str]]]:
    statuses: dict[str, dict[str, str]] = defaultdict(dict)
    disputes: dict[str, set[str]] = defaultdict(set)
    for subject_id, space_id, kind, predicate, status in _select(_QUESTIONS, subject_ids):
        if space_id in read.principal.visible and status == Status.DISPUTED:
            disputes[subject_id].add(shorten(predicate or kind, 60))
        elif space_id in read.principal.visible:
            statuses[subject_id][space_id] = status
    return statuses, disputes


def _matched_types(read: Read, subject_ids: set[str], filters: Filters) -> dict[str, str]:
    if not filters.type_ids:
        return {}
    wanted = set(filters.type_ids)
    rows = sorted(row for row in _select(_TYPES, subject_ids) if row[2] in wanted and row[3] in read.principal.visible)
    read.show(row[1] for row in rows)
    return {subject_id: name for *_, subject_id, name in rows}


def _matched_places(read: Read, subject_ids: set[str], terms: set[str], filters: Filters) -> dict[str, str]:
    read.show(claim_id for subject_id in subject_ids for claim_id in filters.related_by.get(subject_id, ()))
    places = {}
    for subject_id, space_id, claim_id, name in _select(_PLACES, subject_ids):
        if space_id in read.principal.visible and (filters.related_by or terms.intersection(text_terms(name))):
            read.show([claim_id])
            places[subject_id] = name
    return places


def _matched_facts(
    read: Read, subject_row_ids: set[str], subject_ids: set[str], terms: set[str], filters: Filters
) -> dict[str, str]:
    """Only the facts that the query or a filter matched. The others stay unseen."""
    if not subject_row_ids and not filters.matched_facts:
        return {}
    facts, filtered = Claim.objects.visible_to(read.principal).filter(kind=FACT_KIND, holds=True), set()
    if filters.matched_facts:
        filtered = set(
            facts.filter(reduce(or_, filters.matched_facts), about__among=subject_ids).values_list("id", flat=True)
        )
        read.show(filtered)
    lines = defaultdict(list)
    on_subject_rows = (
        facts.filter(about__among=subject_row_ids).values_list("id", "about", "content", "status")
        if subject_row_ids
        else ()
    )
    for claim_id, subject_id, content, status in sorted(on_subject_rows):
        if claim_id in filtered or terms.intersection(fact_terms(content)):
            read.show([claim_id])
            fact = json.loads(content)
            lines[subject_id].append(f"{fact['name']}: {shorten(value_text(fact['value']), 120)} ({status})")
    return {subject_id: "; ".join(shown) for subject_id, shown in lines.items()}


def _select(statement: str, ids: Any) -> list[tuple[Any, ...]]:
    test, values = sql.among(ids)
    return sql.select(statement.format(test), [values])
