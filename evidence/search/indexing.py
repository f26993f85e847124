"""Keeping the search rows equal to what the records say. Every change goes through `_refresh`, once per write."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from deliberation.models import Claim
from deliberation.queries import canonical_ids
from evidence import queries
from evidence.models import CLASSIFICATION_KIND, LOCATED_IN, RELATION_KIND, Experience, SearchRow, Subject
from evidence.queries import aware
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.models import ERASED_TEXT
from testgraph.kernel.moments import days_of, moment_of
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.text import digest
from testgraph.textindex.analyser import text_terms
from testgraph.textindex.meaning.blocks import group_number
from testgraph.textindex.meaning.passages import Passage, first_piece, text_passages
from testgraph.textindex.meaning.storing import add_vectors, take_vectors
from testgraph.textindex.models import Vector
from testgraph.textindex.writing import add_to_index, remove_from_index

BATCH = 500
DATA_SETS = ("import/uci_recipe_reviews",)
CONTENT = (
    "subject_id",
    "listed",
    "account_id",
    "rating",
    "rater",
    "dated",
    "first_day",
    "last_day",
    "saved",
    "terms",
    "passages_digest",
)
# A write within these is embedded ahead of all else. A larger one would keep other people's notes waiting.
FEW_ROWS, FEW_PASSAGES = 40, 12


def experiences_changed(write: Write, experience_ids: Iterable[str]) -> None:
    write.defer(_refresh, (("experience", id) for id in experience_ids))


def subjects_changed(write: Write, subject_ids: Iterable[str]) -> None:
    write.defer(_refresh, (("subject", id) for id in subject_ids))


def names_changed(write: Write, subject_ids: Iterable[str]) -> None:
    """An experience is also found by its subject's names, place and type, so all of them are indexed again."""
    write.defer(_refresh, (("names", id) for id in subject_ids))


def placed_in(place_ids: set[str]) -> list[str]:
    """Subjects that are indexed under these places' names."""
    located = Claim.objects.filter(toward__among=place_ids, kind=RELATION_KIND, term=LOCATED_IN, holds=True)
    return list(located.values_list("about", flat=True))


def classified_as(type_ids: Iterable[str]) -> list[str]:
    typed = Claim.objects.filter(toward__among=type_ids, kind=CLASSIFICATION_KIND, holds=True)
    return list(typed.values_list("about", flat=True))


def type_term(type_id: str) -> str:
    """No text has this term, so no query can ask for it directly."""
    return f"@{type_id}"


def fact_terms(content: str) -> list[str]:
    return text_terms(_fact_text(content))


def wanted_rows(experience_ids: Iterable[str], subject_ids: Iterable[str]) -> list[SearchRow]:
    """The rows, in all spaces, that these experiences and these canonical subjects should have."""
    subject_ids = set(subject_ids)
    experiences = queries.experiences_to_index(experience_ids)
    parts = defaultdict(list)
    for part in queries.subject_parts(subject_ids | {one.subject_id for one in experiences}):
        if part.kind != "type" or part.text != ERASED_TEXT:
            parts[part.subject_id].append(part)
    rows = [_experience_row(experience, parts[experience.subject_id]) for experience in experiences]
    for subject in queries.subjects_to_index(subject_ids):
        rows += _subject_rows(subject, parts[subject.id])
    for row in rows:
        row.passages_digest = digest([(passage.part, passage.digest) for passage in row.passages])
    return rows


def stored_rows(experience_ids: Iterable[str], subject_ids: Iterable[str]) -> list[SearchRow]:
    ids = queries.search_row_ids([*experience_ids, *subject_ids])
    return list(SearchRow.objects.filter(id__among=ids)) if ids else []


def content_of(row: SearchRow) -> tuple[Any, ...]:
    return tuple(getattr(row, name) for name in CONTENT)


def vector_for(row: SearchRow, passage: Passage, packed: bytes) -> Vector:
    return Vector(
        space_id=row.space_id,
        number=row.number,
        part=passage.part,
        kind=passage.kind.value,
        group_number=group_number(row.subject_id),
        digest=passage.digest,
        packed=packed,
    )


def replace_rows(wanted: list[SearchRow], stored: list[SearchRow], *, is_import: bool) -> None:
    """A row that changes keeps the vectors of the passages that it still has. The others go in this transaction."""
    before, after = ({row.id: content_of(row) for row in rows} for rows in (stored, wanted))
    old_vectors: dict[str, dict[str, bytes]] = defaultdict(dict)
    if stale := [row for row in stored if after.get(row.id) != before[row.id]]:
        remove_from_index(stale)
        taken = take_vectors((row.space_id, row.number) for row in stale)
        old_vectors |= {row.id: taken[row.space_id, row.number] for row in stale}
        SearchRow.objects.filter(id__among=[row.id for row in stale]).delete()
    fresh = [row for row in wanted if before.get(row.id) != after[row.id]]
    fresh.sort(key=lambda row: (not row.is_subject, row.id))  # texts that were saved in a row get adjacent numbers
    add_to_index(fresh)

    vectors = []
    for row in fresh:
        old = old_vectors[row.id]
        kept = [vector_for(row, passage, old[passage.digest]) for passage in row.passages if passage.digest in old]
        row.urgency = _urgency(len(row.passages) - len(kept), len(fresh), is_import).value
        vectors += kept
    sql.insert(fresh)
    add_vectors(vectors)


def _urgency(missing_passages: int, rows: int, is_import: bool) -> SearchRow.Urgency:
    if not missing_passages:
        return SearchRow.Urgency.NONE
    if rows > FEW_ROWS and is_import:
        return SearchRow.Urgency.BACKLOG
    if rows > FEW_ROWS or missing_passages > FEW_PASSAGES or is_import:
        return SearchRow.Urgency.SOON
    return SearchRow.Urgency.NOW


def _refresh(write: Write, keys: set[tuple[str, str]]) -> None:
    experience_ids = {id for change, id in keys if change == "experience"}
    subject_row_ids = {id for change, id in keys if change == "subject"}
    renamed = {id for change, id in keys if change == "names"}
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
        experiences = [id for id in ids if id in experience_ids]
        subjects = [id for id in ids if id in subject_ids]
        wanted = wanted_rows(experiences, subjects)
        stored = stored_rows(experiences, subjects)
        if not everywhere:
            wanted = [row for row in wanted if row.space_id == write.space.id]
            stored = [row for row in stored if row.space_id == write.space.id]
        replace_rows(wanted, stored, is_import=write.principal.is_import)


def _experience_row(experience: queries.ExperienceRow, parts: list[queries.SubjectPart]) -> SearchRow:
    dated = aware(experience.experienced_at or experience.created_at)
    first_day, last_day = days_of(experience.date or moment_of(dated))
    row = SearchRow(
        id=experience.id,
        space_id=experience.space_id,
        subject_id=experience.subject_id,
        is_subject=False,
        listed=True,
        account_id=experience.account_id or "",
        rating=experience.rating or 0.0,
        rater=_rater(experience),
        dated=dated,
        first_day=first_day.isoformat(),
        last_day=last_day.isoformat(),
        saved=aware(experience.created_at),
        terms=" ".join([*_heading(parts, experience.space_id), *text_terms(experience.text)]),
    )
    row.passages = text_passages(_title(parts, experience.space_id), experience.text)
    return row


def _rater(experience: queries.ExperienceRow) -> str:
    """A person's AIs and imports are one rater. A data set is many people, so no rating in it replaces another."""
    is_import = experience.source_model.startswith("import/")
    if not experience.rating or experience.source_model in DATA_SETS or (is_import and not experience.account_id):
        return ""
    return experience.account_id or experience.author_id


def _subject_rows(subject: queries.SubjectRow, parts: list[queries.SubjectPart]) -> Iterator[SearchRow]:
    """One for each space that adds something to the subject, and for its own if no experience there stands for it."""
    if not any(part.text for part in parts if part.kind == "name"):  # erasure left nothing to find it by
        return
    worded = {part.space_id for part in parts if part.kind == "fact" or part.space_id != subject.space_id}
    if not subject.has_experiences:
        worded.add(subject.space_id)
    day = subject.created_at.date().isoformat()
    # A subject with only a type gets a row without terms, which holds the type's vector and is never a hit itself.
    for space_id in sorted(worded | {part.space_id for part in parts if part.kind == "type"}):
        claims = [part for part in parts if part.kind in ("fact", "type") and part.space_id == space_id]
        terms = _heading(parts, space_id) if space_id in worded else []
        terms += (term for part in claims if part.kind == "fact" for term in fact_terms(part.text))
        row = SearchRow(
            id=digest(space_id, subject.id),
            space_id=space_id,
            subject_id=subject.id,
            is_subject=True,
            listed=space_id == subject.space_id and not subject.has_experiences,
            account_id=subject.account_id or "",
            rating=0.0,
            dated=aware(subject.created_at),
            first_day=day,
            last_day=day,
            saved=aware(subject.created_at),
            terms=" ".join(terms),
        )
        row.passages = [_claim_passage(part) for part in claims]
        if row.listed:
            row.passages += text_passages("", _title(parts, space_id))
        yield row


def _heading(parts: list[queries.SubjectPart], space_id: str) -> list[str]:
    """The terms of the subject's names, context and place, and its types' ids, as far as this space knows them."""
    known = [part for part in parts if part.space_id in (space_id, COMMONS_ID)]
    texts = dict.fromkeys(part.text for part in known if part.kind not in ("fact", "type"))
    type_terms = dict.fromkeys(type_term(part.type_id) for part in known if part.kind == "type")
    return [*text_terms("\n".join(texts)), *type_terms]


def _title(parts: list[queries.SubjectPart], space_id: str) -> str:
    """What a text is embedded under. It holds no claim, so that a hit on the text reveals none."""
    known = (part for part in parts if part.space_id in (space_id, COMMONS_ID))
    return ", ".join(dict.fromkeys(part.text for part in known if part.kind in ("name", "context") and part.text))


def _claim_passage(part: queries.SubjectPart) -> Passage:
    """It lacks the subject's name, so that asking about the subject does not bring up all that is claimed of it."""
    if part.kind == "type":  # renaming a type tells no row, so the digest is of its id
        return Passage(Vector.Kind.LABEL, part.id, part.text, digest(part.type_id))
    text = first_piece(_fact_text(part.text))
    return Passage(Vector.Kind.STATEMENT, part.id, text, digest(text))


def _fact_text(content: str) -> str:
    fact = json.loads(content)
    return f"{fact['name'].replace('_', ' ')}: {' '.join(_words_in(fact['value']))}"


def _words_in(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _words_in(item)
    elif value is not None:
        yield str(value)
