"""Keeping the search rows equal to what the records say. Every change goes through `_refresh`, once per write."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from deliberation.claims.merging import canonical_ids
from deliberation.models import Claim
from evidence.models import FACT_KIND, LOCATED_IN, RELATION_KIND, Experience, SearchRow, Subject
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.text import digest
from testgraph.textindex.analyser import text_terms
from testgraph.textindex.writing import add_to_index, remove_from_index

BATCH = 500
CONTENT = ("subject_id", "listed", "account_id", "rating", "dated", "saved", "terms")
_EXPERIENCES = """
    SELECT e.id, e.space_id, s.canonical_id, c.account_id, r.rating, r.experienced_at, e.created_at, r.text
    FROM evidence_experience e
    JOIN evidence_revision r ON r.id = e.current_id
    JOIN evidence_subject s ON s.id = e.subject_id
    JOIN accounts_connection c ON c.id = e.author_id
    WHERE e.id {} AND NOT e.deleted
"""
# All that is known about some subjects, as (subject, space, sort of part, its id, its text).
_PARTS = f"""
    WITH member AS (SELECT id, canonical_id, space_id, context FROM evidence_subject WHERE canonical_id {{0}})
    SELECT m.canonical_id, n.space_id, 'name', n.id, n.text
        FROM member m JOIN evidence_subjectname n ON n.named_id = m.id
    UNION ALL SELECT m.canonical_id, m.space_id, 'context', m.id, m.context FROM member m WHERE m.context <> ''
    UNION ALL SELECT m.canonical_id, i.space_id, 'name', i.id, i.value
        FROM member m JOIN evidence_identifier i ON i.subject_id = m.id
    UNION ALL SELECT c.about, c.space_id, 'fact', c.id, c.content
        FROM deliberation_claim c WHERE c.about {{0}} AND c.kind = '{FACT_KIND}' AND c.holds
    UNION ALL SELECT c.about, c.space_id, 'place', c.id, p.name
        FROM deliberation_claim c JOIN evidence_subject p ON p.id = c.toward
        WHERE c.about {{0}} AND c.kind = '{RELATION_KIND}' AND c.predicate = '{LOCATED_IN}' AND c.holds
    ORDER BY 4
"""
_SUBJECTS = """
    SELECT s.id, s.space_id, c.account_id, s.created_at, EXISTS (
        SELECT 1 FROM evidence_subject m JOIN evidence_experience e ON e.subject_id = m.id
        WHERE m.canonical_id = s.id AND e.space_id = s.space_id
    ) FROM evidence_subject s JOIN accounts_connection c ON c.id = s.author_id WHERE s.id {} AND s.id = s.canonical_id
"""
_STORED = """
    SELECT id FROM evidence_searchrow WHERE id {0}
    UNION SELECT id FROM evidence_searchrow WHERE subject_id {0} AND is_subject = TRUE
"""


def experiences_changed(write: Write, experience_ids: Iterable[str]) -> None:
    write.defer(_refresh, (("experience", id) for id in experience_ids))


def subjects_changed(write: Write, subject_ids: Iterable[str]) -> None:
    write.defer(_refresh, (("subject", id) for id in subject_ids))


def names_changed(write: Write, subject_ids: Iterable[str]) -> None:
    """An experience is also found by its subject's names and place, so all of them are indexed again."""
    write.defer(_refresh, (("names", id) for id in subject_ids))


def placed_in(place_ids: set[str]) -> list[str]:
    """Subjects that are indexed under these places' names."""
    located = Claim.objects.filter(toward__among=place_ids, kind=RELATION_KIND, predicate=LOCATED_IN, holds=True)
    return list(located.values_list("about", flat=True))


def fact_terms(content: str) -> list[str]:
    fact = json.loads(content)
    return text_terms(" ".join(_words_in([fact["name"], fact["value"]])))


def wanted_rows(experience_ids: Iterable[str], subject_ids: Iterable[str]) -> list[SearchRow]:
    """The rows, in all spaces, that these experiences and these canonical subjects should have."""
    subject_ids = set(subject_ids)
    experiences = _select(_EXPERIENCES, experience_ids)
    parts = defaultdict(list)
    for subject_id, *part in _select(_PARTS, subject_ids | {row[2] for row in experiences}):
        parts[subject_id].append(part)

    def heading(subject_id: str, space_id: str) -> list[str]:
        seen = (
            text for space, sort, _, text in parts[subject_id] if sort != "fact" and space in (space_id, COMMONS_ID)
        )
        return text_terms("\n".join(dict.fromkeys(seen)))

    rows = []
    for id, space_id, subject_id, account_id, rating, experienced_at, saved, text in experiences:
        terms = " ".join([*heading(subject_id, space_id), *text_terms(text)])
        when = {"dated": _aware(experienced_at or saved), "saved": _aware(saved)}
        about = {"subject_id": subject_id, "account_id": account_id or "", "rating": rating or 0.0}
        rows.append(SearchRow(id=id, space_id=space_id, is_subject=False, listed=True, terms=terms, **when, **about))
    for subject_id, home, account_id, created_at, has_experiences in _select(_SUBJECTS, subject_ids):
        if not any(text for _, sort, _, text in parts[subject_id] if sort == "name"):  # it was erased
            continue
        with_more = {space for space, sort, _, _ in parts[subject_id] if sort == "fact" or space != home}
        for space_id in sorted(with_more | (set() if has_experiences else {home})):
            facts = [text for space, sort, _, text in parts[subject_id] if sort == "fact" and space == space_id]
            terms = " ".join([*heading(subject_id, space_id), *(term for fact in facts for term in fact_terms(fact))])
            when = {"dated": _aware(created_at), "saved": _aware(created_at)}
            about = {"subject_id": subject_id, "account_id": account_id or "", "rating": 0.0}
            identity = {
                "id": digest(space_id, subject_id),
                "is_subject": True,
                "listed": space_id == home and not has_experiences,
            }
            rows.append(SearchRow(space_id=space_id, terms=terms, **identity, **when, **about))
    return rows


def stored_rows(experience_ids: Iterable[str], subject_ids: Iterable[str]) -> list[SearchRow]:
    ids = [row[0] for row in _select(_STORED, [*experience_ids, *subject_ids])]
    return list(SearchRow.objects.filter(id__among=ids)) if ids else []


def content_of(row: SearchRow) -> tuple[Any, ...]:
    return tuple(getattr(row, name) for name in CONTENT)


def replace_rows(wanted: list[SearchRow], stored: list[SearchRow]) -> None:
    before, after = ({row.id: content_of(row) for row in rows} for rows in (stored, wanted))
    if stale := [row for row in stored if after.get(row.id) != before[row.id]]:
        remove_from_index(stale)
        SearchRow.objects.filter(id__among=[row.id for row in stale]).delete()
    fresh = [row for row in wanted if before.get(row.id) != after[row.id]]
    add_to_index(fresh)
    sql.insert(fresh)


def _refresh(write: Write, keys: set[tuple[str, str]]) -> None:
    experience_ids, subject_row_ids, renamed = (
        {id for sort, id in keys if sort == s} for s in ("experience", "subject", "names")
    )
    new_ids = {record.id for record in write.records if isinstance(record, Subject)}
    subject_ids = subject_row_ids | renamed
    if renamed := renamed - new_ids:
        write.reach_dependent_spaces()
        renamed |= set(canonical_ids(Subject, renamed).values())
        of_renamed = Experience.objects.filter(subject__canonical_id__among=renamed, deleted=False)
        if not write.space.is_commons:
            of_renamed = of_renamed.filter(space_id__within=[write.space.id])
        experience_ids |= set(of_renamed.values_list("id", flat=True))
    if older := subject_ids - new_ids:
        subject_ids |= set(canonical_ids(Subject, older).values())

    everywhere = write.space.is_commons and bool(renamed)
    for ids in sql.batches(sorted(experience_ids | subject_ids), BATCH):
        pair = [id for id in ids if id in experience_ids], [id for id in ids if id in subject_ids]
        wanted, stored = (
            [row for row in rows if everywhere or row.space_id == write.space.id]
            for rows in (wanted_rows(*pair), stored_rows(*pair))
        )
        replace_rows(wanted, stored)


def _select(statement: str, ids: Iterable[str]) -> list[tuple[Any, ...]]:
    if not (ids := list(ids)):
        return []
    test, values = sql.among(ids)
    statement = statement.format(test)
    return sql.select(statement, [values] * statement.count("%s"))


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _words_in(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _words_in(item)
    elif value is not None:
        yield str(value)
