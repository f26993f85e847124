"""Storing a file's reviews: adding what is new, and revising what a newer export has changed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from evidence.importers import earlier
from evidence.importers.items import Imported, Review
from evidence.importers.older_exports import OLDER, ExportAge
from evidence.importers.restating import restate_claims
from evidence.known import as_known
from evidence.models import Assessment, Experience, Subject, date_columns
from evidence.naming import add_aliases
from evidence.recording import NewExperience, record_experiences
from evidence.revising import revise
from evidence.sharing.copies import update_copies
from evidence.subjects import find_or_create_subjects
from taxonomy.lookup import Found
from testgraph.kernel.context import Write
from testgraph.kernel.ids import new_id
from testgraph.kernel.importing.running import Stored
from testgraph.kernel.models import Space
from testgraph.kernel.text import compact_json, predicate_key, shorten

MOST_SAMPLES = 5
METADATA = "Metadata from the source"
REASON = "A newer export says so."
PRIVATE = "a private note, which goes only into a personal space"


@dataclass(frozen=True)
class Sample:
    """A row as it would be stored."""

    subject: str
    context: str
    is_new_subject: bool
    subject_type: str
    text: str
    origin: str
    rating: float | None
    date: str

    def __str__(self) -> str:
        subject = f"{self.subject} ({self.context})" if self.context else self.subject
        said = [f"rated {self.rating:g}" if self.rating else "", self.date, self.origin, " ".join(self.text.split())]
        known = "a new subject" if self.is_new_subject else "an existing subject"
        return " | ".join(filter(None, [f"{subject}, {known}", self.subject_type, *said]))


class ReviewStore:
    def __init__(self) -> None:
        self.first_id = new_id(Experience.declaration.id_prefix)  # what this run adds is no older version of anything
        self.age = ExportAge(self.first_id)
        self.sources: set[str] = set()
        self.taken: dict[str, str] = {}  # the ids of older versions under another reference, each with the newer one's
        self.samples: list[Sample] = []
        self._sampled: set[str] = set()

    def store(self, write: Write, reviews: list[Review], type_of: Callable[[str], Found], *, is_export: bool) -> Stored:
        stored = Stored()
        if write.space.kind != Space.Kind.PERSONAL:
            stored.skipped = [PRIVATE for review in reviews if review.is_private]
            reviews = [review for review in reviews if not review.is_private]
        if not reviews:
            return stored
        fresh, known = self._sorted_out(write, reviews, stored)
        current = [(review, one) for review, one in known if review.matching.revises and not one.experience.deleted]
        if is_export:
            current = self._without_older(write, current, stored)
        given = _resolved(write, [*fresh, *(review for review, _ in current)], type_of)

        saved = [one.experience for one in record_experiences(write, given[: len(fresh)])]
        revised = {one.experience.id for review, one in current if _revise(write, review, one)}
        restated = zip(current, given[len(fresh) :], strict=True)
        revised |= restate_claims(write, [(one.experience, said, review.is_whole) for (review, one), said in restated])
        added = list(zip(fresh, saved, strict=True))
        _add_details(write, added, are_new=True)
        revised |= _add_details(write, [(review, one.experience) for review, one in current], are_new=False)
        self._sample(write, reviews, [*added, *((review, one.experience) for review, one in known)])
        stored.added, stored.revised = len(fresh), len(revised)
        return stored

    def _sorted_out(
        self, write: Write, reviews: list[Review], stored: Stored
    ) -> tuple[list[Review], list[tuple[Review, Imported]]]:
        voices = earlier.own_imports(write)
        own = earlier.by_reference(write, reviews, voices)
        self.sources |= {one.experience.source for one in own.values()}
        unchanged = {ref for review in reviews if (ref := _ref(review)) in own and not _changes(review, own[ref])}
        unsure = [one for one in reviews if one.matching.family is not None and _ref(one) not in unchanged]
        nearby = earlier.by_subject(write, unsure, voices, self.first_id) if unsure else {}
        claimed = self.taken | {one.experience.id: ref for ref, one in own.items() if ref in unchanged}

        fresh, known = [], []
        for review in reviews:
            ref = _ref(review)
            others = nearby.get(ref, [])
            free = [one for one in others if claimed.get(one.experience.id, ref) == ref]
            same = next((one for one in free if not _changes(review, one)), None)
            if older := same or review.matching.older_version(review, free, self.sources) or own.get(ref):
                known.append((review, older))
                claimed[older.experience.id] = ref
                self.taken |= {} if ref in unchanged else {older.experience.id: ref}
            elif review.matching.is_implied(review, others):
                stored.passed_over += 1
            else:
                fresh.append(review)
        return fresh, known

    def _without_older(
        self, write: Write, known: list[tuple[Review, Imported]], stored: Stored
    ) -> list[tuple[Review, Imported]]:
        voices, kept = earlier.own_imports(write), []
        for review, one in known:
            if not self.age.is_behind(review, one, voices):
                kept.append((review, one))
            elif _changes(review, one):
                stored.skipped.append(OLDER)
        return kept

    def _sample(self, write: Write, reviews: list[Review], stored: list[tuple[Review, Experience]]) -> None:
        experiences = {_ref(review): experience for review, experience in stored}
        wanted = [review for review in reviews if _ref(review) in experiences.keys() - self._sampled]
        for review in wanted[: MOST_SAMPLES - len(self.samples)]:
            said, named = review.experience, Subject.objects.get(id=experiences[_ref(review)].subject_id)
            subject = Subject.objects.get(id=named.canonical_id)
            about = (subject.name, subject.context, subject.created_at == write.now, review.subject_type)
            self.samples.append(Sample(*about, shorten(said.text, 160), said.origin, said.rating, said.date))
            self._sampled.add(_ref(review))


def _ref(review: Review) -> str:
    return review.experience.source_ref


def _changes(review: Review, older: Imported) -> dict[str, Any]:
    """Only what the source has changed, so that the person's own corrections of the rest stay."""
    new, old = review.experience, older.said
    changes = {name: getattr(new, name) for name in ("text", "origin", "rating") if getattr(new, name) != old[name]}
    if new.experienced_at != old["experienced_at"]:
        changes |= date_columns(new.date)
    if review.matching.keeps_words(review, older):
        return {name: value for name, value in changes.items() if name not in ("text", "origin")}
    return changes


def _revise(write: Write, review: Review, older: Imported) -> bool:
    if has_changed := revise(write, older.experience, reason=REASON, **_changes(review, older)):
        update_copies(write, older.experience)
    return has_changed


def _resolved(write: Write, reviews: list[Review], type_of: Callable[[str], Found]) -> list[NewExperience]:
    """With their types, and the subjects that they link to."""
    mentions = [target for review in reviews for _, target in review.links]
    targets = iter(find_or_create_subjects(write, mentions)[0] if mentions else ())
    return [
        replace(
            review.experience,
            subject_type=type_of(review.subject_type) if review.subject_type else None,
            links=[(predicate_key(name), next(targets)) for name, _ in review.links],
        )
        for review in reviews
    ]


def _add_details(write: Write, stored: list[tuple[Review, Experience]], *, are_new: bool) -> set[str]:
    """Aliases and metadata. Returns the ids of the experiences whose metadata is new."""
    for review, experience in (one for one in stored if one[0].aliases and are_new):
        add_aliases(write, as_known(experience.subject), review.aliases)
    wanted = {experience: compact_json(review.metadata) for review, experience in stored if review.metadata}
    kept = Assessment.objects.filter(experience_id__among=[one.id for one in wanted], text=METADATA).order_by("id")
    latest = dict(kept.values_list("experience_id", "data")) if wanted and not are_new else {}
    made = [
        write.new(
            Assessment,
            experience_id=experience.id,
            revision_number=1 if are_new else experience.current.number,
            text=METADATA,
            data=data,
            source_model=write.source_model,
        )
        for experience, data in wanted.items()
        if data != latest.get(experience.id)
    ]
    write.add(made)
    return {one.experience_id for one in made}
