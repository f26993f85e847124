"""This app's written-out SQL: what every save, search and walk of the graph runs, and the recursive queries.

`benchmarks/statements.py` measures what the ORM would cost in their place. Unless a function takes spaces, its rows
come from all of them, and the caller keeps those that may be seen. `column || ''` keeps the planners off an index
that begins with that column.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from evidence.models import CLASSIFICATION_KIND, FACT_KIND, LOCATED_IN, PART_OF, RELATION_KIND
from evidence.relation_names import read_relation
from testgraph.kernel import sql


def aware(moment: datetime) -> datetime:
    """SQLite gives these rows' times without their zone."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


# Finding subjects


class KeyedSubject(NamedTuple):
    key: str
    key_space_id: str
    id: str
    canonical_id: str
    space_id: str
    name: str
    context: str
    context_key: str


def subjects_by_name(keys: Iterable[str], space_ids: Iterable[str]) -> list[KeyedSubject]:
    statement = """
        SELECT k.key, k.space_id, s.id, s.canonical_id, s.space_id, s.name, s.context, s.context_key
        FROM evidence_subjectname k JOIN evidence_subject s ON s.id = k.named_id
        WHERE k.key {among} AND k.space_id {spaces} AND NOT k.withdrawn ORDER BY k.id
    """
    return sql.select_in_spaces(KeyedSubject, statement, keys, space_ids)


def subjects_by_identifier(keys: Iterable[str]) -> list[KeyedSubject]:
    statement = """
        SELECT k.key, k.space_id, s.id, s.canonical_id, s.space_id, s.name, s.context, s.context_key
        FROM evidence_identifier k JOIN evidence_subject s ON s.id = k.subject_id
        WHERE k.key {among} AND NOT k.withdrawn ORDER BY k.id
    """
    return sql.select_among(KeyedSubject, statement, keys)


class MergedSubject(NamedTuple):
    id: str
    context: str
    canonical_id: str
    canonical_name: str
    canonical_space_id: str


def merged_subjects(subject_ids: Iterable[str]) -> list[MergedSubject]:
    """Each subject with the one that stands for it, which is itself unless it was merged."""
    statement = """
        SELECT s.id, s.context, s.canonical_id, c.name, c.space_id
        FROM evidence_subject s JOIN evidence_subject c ON c.id = s.canonical_id WHERE s.id {among}
    """
    return sql.select_among(MergedSubject, statement, subject_ids)


class Quoted(NamedTuple):
    id: str
    text: str


def latest_experience(subject_id: str, space_ids: Iterable[str], *, other_than: str) -> Quoted | None:
    """Of the subject, or of one merged into it, apart from those of one receipt."""
    test, spaces = sql.among(space_ids)
    statement = f"""
        SELECT e.id, r.text FROM evidence_subject m
        JOIN evidence_experience e ON e.id = (
            SELECT id FROM evidence_experience
            WHERE subject_id = m.id AND NOT deleted AND receipt_id <> %s AND space_id || '' {test}
            ORDER BY id DESC LIMIT 1)
        JOIN evidence_revision r ON r.id = e.current_id
        WHERE m.canonical_id = %s
    """
    return max(sql.select_as(Quoted, statement, [other_than, spaces, subject_id]), default=None)


def fact_names(subject_id: str, space_ids: Iterable[str], *, other_than: str, most: int) -> list[str]:
    test, spaces = sql.among(space_ids)
    statement = f"""
        SELECT MIN(predicate) FROM deliberation_claim
        WHERE about = %s AND kind = '{FACT_KIND}' AND holds AND receipt_id <> %s AND space_id {test}
        GROUP BY term || '' ORDER BY MAX(id) DESC LIMIT %s
    """
    return [name for (name,) in sql.select(statement, [subject_id, other_than, spaces, most])]


# Relations


class Link(NamedTuple):
    claim_id: str
    source: str
    relation: str  # the same for all its spellings, and it reads from the source to the target
    spelling: str
    target: str
    status: str
    author_id: str
    space_id: str

    @property
    def name(self) -> str:
        """As its author spelled it, unless that reads the other way."""
        return self.relation if read_relation(self.spelling).inverse else self.spelling


def links(
    subject_ids: Iterable[str], space_ids: Iterable[str], relation: str | None, *, forward: bool, most: int
) -> list[Link]:
    """The relations that hold from these subjects or, if not `forward`, to them."""
    id_test, ids = sql.among(subject_ids)
    space_test, spaces = sql.among(space_ids)
    near_end = "about" if forward else "toward"
    statement = f"""
        SELECT id, about, term, predicate, toward, status, author_id, space_id FROM deliberation_claim
        WHERE {near_end} {id_test} AND kind = '{RELATION_KIND}' AND holds AND leads AND space_id || '' {space_test}
    """
    params = [ids, spaces]
    if relation:
        statement += " AND term = %s"
        params.append(relation)
    return sql.select_as(Link, f"{statement} LIMIT %s", [*params, most])


class Inside(NamedTuple):
    subject_id: str
    claim_id: str  # for one of the places themselves, its own id


def subjects_inside(place_ids: Iterable[str], space_ids: Iterable[str]) -> list[Inside]:
    """The places, and all that is located in or part of them, however indirectly."""
    id_test, ids = sql.among(place_ids)
    space_test, spaces = sql.among(space_ids)
    statement = f"""
        WITH RECURSIVE inside(id, claim_id) AS (
            SELECT id, id FROM evidence_subject WHERE id {id_test}
            UNION
            SELECT c.about, c.id FROM inside JOIN deliberation_claim c ON c.toward = inside.id
            WHERE c.kind = '{RELATION_KIND}' AND c.holds AND c.term IN ('{LOCATED_IN}', '{PART_OF}')
                AND c.space_id || '' {space_test}
        ) SELECT id, claim_id FROM inside
    """
    return sql.select_as(Inside, statement, [ids, spaces])


class IdRow(NamedTuple):
    id: str


def has_open_contradiction(space_ids: Iterable[str]) -> bool:
    statement = """
        SELECT id FROM deliberation_deliberation
        WHERE space_id {among} AND closed_at IS NULL AND contradiction_id > '' LIMIT 1
    """
    return bool(sql.select_among(IdRow, statement, space_ids))


# Search hits


class HitRow(NamedTuple):
    id: str
    space_id: str
    is_subject: bool
    rating: float
    dated: datetime
    subject_id: str
    name: str
    context: str
    author_id: str
    text: str | None
    origin: str | None
    experienced_at: datetime | None
    date: str | None
    rater: str


def hit_rows(search_row_ids: Iterable[str]) -> list[HitRow]:
    statement = """
        SELECT w.id, w.space_id, w.is_subject, w.rating, w.dated, s.id, s.name, s.context,
            COALESCE(e.author_id, s.author_id), r.text, r.origin, r.experienced_at, r.date, w.rater
        FROM evidence_searchrow w
        JOIN evidence_subject s ON s.id = w.subject_id
        LEFT JOIN evidence_experience e ON e.id = w.id
        LEFT JOIN evidence_revision r ON r.id = e.current_id
        WHERE w.id {among}
    """
    return sql.select_among(HitRow, statement, search_row_ids)


class RatingRow(NamedTuple):
    id: str
    space_id: str
    subject_id: str
    rater: str
    rating: float
    first_day: str


def ratings_by(subject_ids: Iterable[str], raters: Iterable[str]) -> list[RatingRow]:
    """Oldest first."""
    subject_test, subjects = sql.among(subject_ids)
    rater_test, wanted = sql.among(raters)
    statement = f"""
        SELECT id, space_id, subject_id, rater, rating, first_day FROM evidence_searchrow
        WHERE subject_id {subject_test} AND rater {rater_test} AND rater > '' ORDER BY dated, id
    """
    return sql.select_as(RatingRow, statement, [subjects, wanted])


class QuestionRow(NamedTuple):
    subject_id: str
    space_id: str
    kind: str
    predicate: str
    status: str
    maybe_wording: bool


def classifications_and_disputes(subject_ids: Iterable[str]) -> list[QuestionRow]:
    statement = f"""
        SELECT about, space_id, kind, predicate, status, maybe_wording FROM deliberation_question
        WHERE about {{among}} AND status <> 'retired' AND (kind = '{CLASSIFICATION_KIND}' OR status || '' = 'disputed')
    """
    return sql.select_among(QuestionRow, statement, subject_ids)


class TypeRow(NamedTuple):
    subject_id: str
    space_id: str
    claim_id: str
    leads: bool
    type_id: str
    name: str
    status: str
    reason: str


def types_of(subject_ids: Iterable[str]) -> list[TypeRow]:
    statement = f"""
        SELECT c.about, c.space_id, c.id, c.leads, c.toward, t.name, c.status, c.reason
        FROM deliberation_claim c JOIN taxonomy_subjecttype t ON t.id = c.toward
        WHERE c.about {{among}} AND c.kind = '{CLASSIFICATION_KIND}' AND c.holds
    """
    return sql.select_among(TypeRow, statement, subject_ids)


class RowType(NamedTuple):
    row_id: str
    space_id: str
    claim_id: str
    type_id: str


def types_of_rows(search_row_ids: Iterable[str]) -> list[RowType]:
    statement = f"""
        SELECT w.id, c.space_id, c.id, c.toward FROM evidence_searchrow w
        JOIN deliberation_claim c ON c.about = w.subject_id
        WHERE w.id {{among}} AND c.kind = '{CLASSIFICATION_KIND}' AND c.holds
    """
    return sql.select_among(RowType, statement, search_row_ids)


class PlaceRow(NamedTuple):
    subject_id: str
    space_id: str
    claim_id: str
    name: str


def places_of(subject_ids: Iterable[str]) -> list[PlaceRow]:
    statement = f"""
        SELECT c.about, c.space_id, c.id, p.name FROM deliberation_claim c JOIN evidence_subject p ON p.id = c.toward
        WHERE c.about {{among}} AND c.kind = '{RELATION_KIND}' AND c.term = '{LOCATED_IN}' AND c.holds
    """
    return sql.select_among(PlaceRow, statement, subject_ids)


class SupersededFact(NamedTuple):
    experience_id: str
    space_id: str
    field: str
    status: str


def superseded_facts(experience_ids: Iterable[str]) -> list[SupersededFact]:
    """The facts that cite these experiences and do not hold: no longer, or not yet."""
    statement = f"""
        SELECT t.cited_id, c.space_id, c.predicate, c.status FROM deliberation_citation t
        JOIN deliberation_stance s ON s.id = t.holder_id JOIN deliberation_claim c ON c.id = s.claim_id
        WHERE t.cited_id {{among}} AND c.kind = '{FACT_KIND}' AND c.counted AND NOT c.holds AND NOT t.lost
            AND s.position = 'agree' AND (s.valid_until = '' OR s.valid_from <> '')
    """
    return sql.select_among(SupersededFact, statement, experience_ids)
