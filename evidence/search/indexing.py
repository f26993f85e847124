"""Keeping the search rows equal to what the records say. Every change goes through `_refresh`, once a write."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Exists, OuterRef

from deliberation.models import Claim
from deliberation.queries import canonical_ids
from evidence.models import CLASSIFICATION_KIND, LOCATED_IN, RELATION_KIND, Experience, SearchRow, Subject
from evidence.search import queries
from evidence.search.rows import Parts, wanted_rows
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.principal import COMMONS_ID
from testgraph.textindex.meaning.blocks import group_number
from testgraph.textindex.meaning.passages import Passage
from testgraph.textindex.meaning.storing import add_vectors, take_vectors
from testgraph.textindex.models import Vector
from testgraph.textindex.writing import add_to_index, remove_from_index

BATCH, DROPPED_AT_ONCE = 500, 5_000
STEP, EVERY_ROW = 100, 2**31 - 2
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
    "heading",
    "passages_digest",
)
# A write within these is embedded ahead of all else. A larger one would keep other people's notes waiting.
FEW_ROWS, FEW_PASSAGES = 40, 12


def experiences_changed(write: Write, experience_ids: Iterable[str]) -> None:
    write.defer(_refresh, _keys("experience", experience_ids))


def subjects_changed(write: Write, subject_ids: Iterable[str]) -> None:
    write.defer(_refresh, _keys("subject", subject_ids))


def names_changed(write: Write, subject_ids: Iterable[str]) -> None:
    """Or their place or type. Their experiences are found by those too."""
    write.defer(_refresh, _keys("names", subject_ids))


def subjects_merged(write: Write, subject_ids: Iterable[str]) -> None:
    """Another subject stands for each of these now."""
    write.defer(_refresh, _keys("merged", subject_ids))


def placed_in(place_ids: set[str]) -> list[str]:
    """Subjects that are indexed under these places' names."""
    located = Claim.objects.filter(toward__among=place_ids, kind=RELATION_KIND, term=LOCATED_IN, holds=True)
    return list(located.values_list("about", flat=True))


def classified_as(type_ids: Iterable[str]) -> list[str]:
    typed = Claim.objects.filter(toward__among=type_ids, kind=CLASSIFICATION_KIND, holds=True)
    return list(typed.values_list("about", flat=True))


def stored_rows(experience_ids: Iterable[str], subject_ids: Iterable[str], space_id: str = "") -> list[SearchRow]:
    ids = queries.search_row_ids([*experience_ids, *subject_ids], space_id)
    test, wanted = sql.among(ids)
    rows = sql.load(SearchRow, f"id {test}", [wanted]) if ids else []
    return [row for row in rows if space_id in ("", row.space_id)]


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
    vectors = []
    with sql.together():
        add_to_index(fresh)
        for row in fresh:
            old = old_vectors[row.id]
            kept = [vector_for(row, passage, old[passage.digest]) for passage in row.passages if passage.digest in old]
            row.urgency = _urgency(len(row.passages) - len(kept), len(fresh), is_import).value
            vectors += kept
        sql.insert(fresh)
    add_vectors(vectors)


def drop_rows(space_id: str, experience_ids: Iterable[str]) -> None:
    """For very many experiences that are deleted at once, in a third of the time that `experiences_changed` takes."""
    for ids in sql.batches(sorted(experience_ids), DROPPED_AT_ONCE):
        found = SearchRow.objects.filter(id__among=ids, space_id__within=[space_id])
        rows = [sql.build(SearchRow, dict(values)) for values in found.values("space_id", "number", "terms")]
        remove_from_index(rows)
        take_vectors((space_id, row.number) for row in rows)
        found.delete()


def _urgency(missing_passages: int, rows: int, is_import: bool) -> SearchRow.Urgency:
    if not missing_passages:
        return SearchRow.Urgency.NONE
    if rows > FEW_ROWS and is_import:
        return SearchRow.Urgency.BACKLOG
    if rows > FEW_ROWS or missing_passages > FEW_PASSAGES or is_import:
        return SearchRow.Urgency.SOON
    return SearchRow.Urgency.NOW


def _refresh(write: Write, keys: set[str]) -> None:
    ids = _ids_in(keys)
    new_ids = {record.id for record in write.records if isinstance(record, Subject)}
    renamed, subject_ids = ids["names"] - new_ids, ids["subject"] | ids["names"]
    if older := subject_ids - new_ids:
        canonical = canonical_ids(Subject, older)
        subject_ids |= set(canonical.values())
        renamed |= {canonical[id] for id in renamed & canonical.keys()}
    _store(write, ids["experience"], subject_ids - renamed)
    if write.space.is_commons and renamed:
        write.reach_dependent_spaces()
        write.hand_over(_refresh, _for_other_spaces(renamed, ids["merged"]))
    if renamed or ids["merged"]:
        follow_subjects(write, {*_keys("names", renamed), *_keys("merged", ids["merged"])})


def follow_subjects(write: Write, keys: set[str]) -> None:
    """In steps, since a subject can have any number of experiences, and a place any number of subjects."""
    ids, most = _ids_in(keys), STEP if write.may_postpone else EVERY_ROW
    renamed = set(sorted(ids["names"])[:most])
    outdated = _outdated_rows(write.space.id, renamed, ids["merged"], most)
    _store(write, set(outdated), renamed)
    if len(outdated) >= most:
        write.continue_later(follow_subjects, keys)
    elif rest := ids["names"] - renamed:
        write.continue_later(follow_subjects, _keys("names", rest))


def _store(write: Write, experience_ids: set[str], subject_ids: set[str]) -> None:
    for ids in sql.batches(sorted(experience_ids | subject_ids), BATCH):
        experiences = [id for id in ids if id in experience_ids]
        subjects = [id for id in ids if id in subject_ids]
        wanted, stored = (rows(experiences, subjects, write.space.id) for rows in (wanted_rows, stored_rows))
        replace_rows(wanted, stored, is_import=write.principal.is_import)


def _outdated_rows(space_id: str, renamed: set[str], merged: set[str], most: int) -> list[str]:
    """Of the experiences whose subject now has another heading, or is another."""
    ids: list[str] = []
    if merged:
        rows = SearchRow.objects.filter(id=OuterRef("id")).exclude(subject_id=OuterRef("subject__canonical_id"))
        told = Experience.objects.filter(Exists(rows), subject_id__among=merged, space_id__within=[space_id])
        ids += told.values_list("id", flat=True)[:most]
    parts = Parts(renamed, space_id, only_for_headings=True)
    for id in sorted(renamed):
        if len(ids) < most:
            ids += queries.rows_under_another_heading(id, space_id, parts.heading(space_id, id).digest, most - len(ids))
    return ids


def _for_other_spaces(renamed: set[str], merged: set[str]) -> dict[str, set[str]]:
    keys: dict[str, set[str]] = defaultdict(set)
    rows = SearchRow.objects.filter(subject_id__among=renamed).values_list("subject_id", "space_id")
    for id, space_id in {*rows.distinct(), *(part[:2] for part in queries.subject_parts(renamed))}:
        keys[space_id].update(_keys("names", [id]))
    told = Experience.objects.filter(subject_id__among=merged).values_list("subject_id", "space_id")
    for id, space_id in told.distinct() if merged else ():
        keys[space_id].update(_keys("merged", [id]))
    keys.pop(COMMONS_ID, None)
    # After a merge, a space needs a row for a subject under which it had nothing.
    public = Subject.objects.filter(id__among=renamed, space_id__within=[COMMONS_ID]).values_list("id", flat=True)
    everywhere = set(_keys("names", public)) if merged else set()
    return {space_id: own | everywhere for space_id, own in keys.items()}


def _keys(change: str, ids: Iterable[str]) -> Iterator[str]:
    return (f"{change}:{id}" for id in ids)


def _ids_in(keys: set[str]) -> dict[str, set[str]]:
    ids = defaultdict(set)
    for change, _, id in (key.partition(":") for key in keys):
        ids[change].add(id)
    return ids
