"""Storing experiences and their revisions. One call and an importer's batch take the same path."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from deliberation.claims.asserting import Assertion, Taken, assert_claims
from deliberation.claims.citations import Cite, Grounds, mark_lost
from evidence.kinds.classification import classification
from evidence.kinds.facts import fact_assertions
from evidence.kinds.relations import relation
from evidence.models import LOCATED_IN, Experience, Revision
from evidence.search.indexing import experiences_changed, subjects_changed
from evidence.subjects import Known, Mention, find_or_create_subjects
from taxonomy.fields import fields_for
from taxonomy.lookup import Found
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.text import digest, predicate_key

REVISED = ("subject_id", "text", "origin", "rating", "experienced_at", "deleted", "taken_down")


@dataclass(frozen=True)
class NewExperience:
    subject: Mention
    text: str
    origin: str = Experience.Origin.PARAPHRASE
    rating: float | None = None
    experienced_at: datetime | None = None
    subject_type: Found | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    valid_from: datetime | None = None
    located_in: str = ""
    source: str = ""
    source_ref: str = ""
    grounds: Grounds = field(default_factory=Grounds)


@dataclass
class Recorded:
    experience: Experience
    subject: Known
    is_new: bool
    subject_is_new: bool
    claims: list[Taken] = field(default_factory=list)


def already_imported(write: Write, source_refs: Iterable[str]) -> set[str]:
    prints = {source_fingerprint(write.space.id, write.principal.account_id, ref): ref for ref in source_refs}
    return {
        prints[found]
        for found in Experience.objects.filter(fingerprint__among=prints).values_list("fingerprint", flat=True)
    }


def record_experiences(write: Write, new_experiences: Sequence[NewExperience]) -> list[Recorded]:
    subjects, created = find_or_create_subjects(write, [given.subject for given in new_experiences])
    new_subjects = {subject.id for subject in created}
    prints = [
        source_fingerprint(write.space.id, write.principal.account_id, given.source_ref)
        if given.source_ref
        else fingerprint(write.space.id, write.principal.connection_id, subject.id, given)
        for given, subject in zip(new_experiences, subjects, strict=True)
    ]
    older = [print_ for print_, subject in zip(prints, subjects, strict=True) if subject.id not in new_subjects]
    repeats = Experience.objects.filter(fingerprint__among=older, deleted=False) if older else ()
    known = {experience.fingerprint: experience for experience in repeats}

    recorded, revisions = [], []
    for given, subject, print_ in zip(new_experiences, subjects, prints, strict=True):
        if is_new := print_ not in known:
            source = {"source": given.source, "source_ref": given.source_ref, "source_model": write.source_model}
            experience = known[print_] = write.new(Experience, subject_id=subject.id, fingerprint=print_, **source)
            said = {name: getattr(given, name) for name in ("text", "origin", "rating", "experienced_at")}
            revisions.append(write.new(Revision, experience_id=experience.id, number=1, subject_id=subject.id, **said))
            experience.current_id = revisions[-1].id
        recorded.append(Recorded(known[print_], subject, is_new, subject.id in new_subjects))
    fresh = [one for one in recorded if one.is_new]
    with sql.together():
        write.add([one.experience for one in fresh])
        write.add(revisions)
    experiences_changed(write, (one.experience.id for one in fresh))
    subjects_changed(write, (one.subject.id for one in fresh))
    _claim(write, list(zip(new_experiences, recorded, strict=True)))
    return recorded


def fingerprint(space_id: str, author_id: str, subject_id: str, said: NewExperience | Revision) -> str:
    rating = said.rating and float(said.rating)
    return digest(space_id, author_id, subject_id, said.text, said.origin, rating, said.experienced_at)


def source_fingerprint(space_id: str, account_id: str | None, source_ref: str) -> str:
    """An imported row is the same row whatever its file is called, and however it was corrected since."""
    return digest(space_id, account_id, source_ref)


def revise(write: Write, experience: Experience, *, reason: str = "", **changes: Any) -> bool:
    """Add a revision, unless it would change nothing or the experience is erased."""
    before = experience.current
    said = {name: changes.get(name, getattr(before, name)) for name in REVISED}
    if before.is_erased or all(value == getattr(before, name) for name, value in said.items()):
        return False
    after = write.create(Revision, experience_id=experience.id, number=before.number + 1, reason=reason, **said)
    experience.current = after
    experience.subject_id = after.subject_id
    experience.deleted = after.deleted
    if not experience.source_ref:
        experience.fingerprint = fingerprint(experience.space_id, experience.author_id, after.subject_id, after)
    sql.update([experience], ["current", "subject", "deleted", "fingerprint"])
    experiences_changed(write, [experience.id])
    subjects_changed(write, [before.subject_id, after.subject_id])
    if after.deleted != before.deleted:
        assessments = experience.assessments.not_erased().values_list("id", flat=True)
        mark_lost(write, [experience.id, *assessments], lost=after.deleted)
    return True


def _claim(write: Write, pairs: list[tuple[NewExperience, Recorded]]) -> None:
    """What is said with an experience cites it."""
    fields = fields_for(write.space.id, (predicate_key(name) for given, _ in pairs for name in given.facts))
    place_names = [given.located_in for given, _ in pairs if given.located_in]
    places = iter(find_or_create_subjects(write, [Mention(name) for name in place_names])[0] if place_names else ())
    assertions: list[tuple[Recorded, Assertion]] = []
    for given, one in pairs:
        grounds = given.grounds.model_copy(update={"evidence": [Cite(id=one.experience.id), *given.grounds.evidence]})
        made = fact_assertions(write, one.subject, given.facts, fields, grounds, given.valid_from)
        if given.subject_type:
            made.insert(0, classification(one.subject, given.subject_type, grounds))
        if given.located_in:
            made.append(relation(one.subject, LOCATED_IN, next(places), grounds))
        assertions += [(one, assertion) for assertion in made]
    if assertions:
        for (one, _), taken in zip(assertions, assert_claims(write, [pair[1] for pair in assertions]), strict=True):
            one.claims.append(taken)
