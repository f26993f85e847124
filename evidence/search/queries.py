"""The written-out SQL for keeping search rows. It follows the conventions of `evidence/queries.py`."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from evidence.models import CLASSIFICATION_KIND, FACT_KIND, LOCATED_IN, RELATION_KIND
from evidence.queries import IdRow
from testgraph.kernel import sql

# Indexing


class ExperienceRow(NamedTuple):
    id: str
    space_id: str
    subject_id: str
    account_id: str | None
    rating: float | None
    experienced_at: datetime | None
    created_at: datetime
    text: str
    date: str
    author_id: str
    source_model: str


def experiences_to_index(experience_ids: Iterable[str]) -> list[ExperienceRow]:
    statement = """
        SELECT e.id, e.space_id, s.canonical_id, c.account_id, r.rating, r.experienced_at, e.created_at, r.text,
            r.date, e.author_id, e.source_model
        FROM evidence_experience e
        JOIN evidence_revision r ON r.id = e.current_id
        JOIN evidence_subject s ON s.id = e.subject_id
        JOIN accounts_connection c ON c.id = e.author_id
        WHERE e.id {among} AND NOT e.deleted
    """
    return sql.select_among(ExperienceRow, statement, experience_ids)


class SubjectRow(NamedTuple):
    id: str
    space_id: str
    account_id: str | None
    created_at: datetime
    has_experiences: bool


def subjects_to_index(subject_ids: Iterable[str]) -> list[SubjectRow]:
    """Those that are canonical."""
    statement = """
        SELECT s.id, s.space_id, c.account_id, s.created_at, EXISTS (
            SELECT 1 FROM evidence_subject m JOIN evidence_experience e ON e.subject_id = m.id
            WHERE m.canonical_id = s.id AND e.space_id = s.space_id
        ) FROM evidence_subject s JOIN accounts_connection c ON c.id = s.author_id
        WHERE s.id {among} AND s.id = s.canonical_id
    """
    return sql.select_among(SubjectRow, statement, subject_ids)


class SubjectPart(NamedTuple):
    subject_id: str
    space_id: str
    kind: str  # name, context, fact, place or type
    id: str
    text: str
    type_id: str
    is_its_own: bool  # the canonical subject's present name, or its context


def subject_parts(
    subject_ids: Collection[str], space_ids: Collection[str] = (), *, of_merged: bool = True
) -> list[SubjectPart]:
    """All the text by which these canonical subjects can be found, in the order of its records' ids.

    Without `of_merged`, it leaves out the names of the subjects that were merged into them.
    """
    if not subject_ids:
        return []
    among, ids = sql.among(subject_ids)
    test, spaces = sql.among(space_ids)
    here, its = (f"space_id || '' {test}", [ids, spaces]) if space_ids else ("space_id > ''", [ids])
    in_claims = here.replace(" || ''", "")  # their index has the space, after the subject and the kind
    statement = f"""
        WITH member AS (
            SELECT id, canonical_id, space_id, name, context FROM evidence_subject
            WHERE {"canonical_id" if of_merged else "id"} {among} AND {here})
        SELECT m.canonical_id, n.space_id, 'name', n.id, n.text, '', m.id = m.canonical_id AND n.text = m.name
            FROM member m JOIN evidence_subjectname n ON n.named_id = m.id AND NOT n.withdrawn AND n.{here}
        UNION ALL SELECT m.canonical_id, m.space_id, 'context', m.id, m.context, '', m.id = m.canonical_id
            FROM member m WHERE m.context <> ''
        UNION ALL SELECT m.canonical_id, i.space_id, 'name', i.id, i.value, '', FALSE
            FROM member m JOIN evidence_identifier i ON i.subject_id = m.id AND NOT i.withdrawn AND i.{here}
        UNION ALL SELECT c.about, c.space_id, 'fact', c.id, c.content, '', FALSE
            FROM deliberation_claim c WHERE c.about {among} AND c.{in_claims} AND c.kind = '{FACT_KIND}' AND c.holds
        UNION ALL SELECT c.about, c.space_id, 'place', c.id, p.name, '', FALSE
            FROM deliberation_claim c JOIN evidence_subject p ON p.id = c.toward
            WHERE c.about {among} AND c.{in_claims} AND c.kind = '{RELATION_KIND}'
                AND c.term = '{LOCATED_IN}' AND c.holds
        UNION ALL SELECT c.about, c.space_id, 'type', c.id, t.name, t.id, FALSE
            FROM deliberation_claim c JOIN taxonomy_subjecttype t ON t.id = c.toward
            WHERE c.about {among} AND c.{in_claims} AND c.kind = '{CLASSIFICATION_KIND}' AND c.holds
        ORDER BY 4
    """
    return sql.select_as(SubjectPart, statement, [*its, *its[1:] * 2, *its * 3])


def search_row_ids(experience_and_subject_ids: Collection[str], space_id: str = "") -> list[str]:
    if not experience_and_subject_ids:
        return []
    test, ids = sql.among(experience_and_subject_ids)
    here, params = ("AND space_id = %s", [ids, ids, space_id]) if space_id else ("", [ids, ids])
    statement = f"""
        SELECT id FROM evidence_searchrow WHERE id {test}
        UNION SELECT id FROM evidence_searchrow WHERE subject_id {test} AND is_subject = TRUE {here}
    """
    return [row.id for row in sql.select_as(IdRow, statement, params)]


def rows_under_another_heading(subject_id: str, space_id: str, heading: str, most: int) -> list[str]:
    """Two ranges of an index, so that finding none costs nothing however many rows the subject has."""
    of_subject = "SELECT id FROM evidence_searchrow WHERE subject_id = %s AND is_subject = FALSE AND space_id = %s"
    statement = f"{of_subject} AND heading < %s UNION ALL {of_subject} AND heading > %s LIMIT %s"
    return [id for (id,) in sql.select(statement, [*[subject_id, space_id, heading] * 2, most])]


def experience_numbers(space_id: str, subject_row_numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Each of the subject rows' numbers, with that of each row of its experiences."""
    test, numbers = sql.among(subject_row_numbers)
    statement = f"""
        SELECT s.number, e.number FROM evidence_searchrow s CROSS JOIN evidence_searchrow e
        WHERE s.space_id = %s AND s.number {test}
            AND e.subject_id = s.subject_id AND e.is_subject = FALSE AND e.space_id = s.space_id || ''
    """
    return sql.select(statement, [space_id, numbers])


# Embedding. The planners use the index of waiting rows only if its condition is written out.


def waiting_row_ids(urgency: int, most: int) -> list[str]:
    """Low numbers come first, so that a small space does not wait for the whole of a large one."""
    statement = "SELECT id FROM evidence_searchrow WHERE urgency > 0 AND urgency = %s ORDER BY number LIMIT %s"
    return [row.id for row in sql.select_as(IdRow, statement, [urgency, most])]


def waiting_count(space_ids: Iterable[str]) -> int:
    test, spaces = sql.among(space_ids)
    statement = f"SELECT COUNT(*) FROM evidence_searchrow WHERE urgency > 0 AND space_id || '' {test}"
    return sql.select(statement, [spaces])[0][0]
