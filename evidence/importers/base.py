"""The part that all importers of experiences share."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from deliberation.claims.asserting import assert_claims
from deliberation.claims.citations import Grounds
from evidence.kinds.classification import classification
from evidence.models import Assessment
from evidence.operations.relations import relation_assertion
from evidence.recording import NewExperience, already_imported, record_experiences
from evidence.subjects import Mention, find_or_create_subjects
from taxonomy.lookup import split_path
from taxonomy.paths import place_path
from testgraph.kernel.context import Write
from testgraph.kernel.importing.running import Entry, Importer
from testgraph.kernel.text import compact_json, digest, name_key, predicate_key


@dataclass(frozen=True)
class Review:
    experience: NewExperience
    subject_type: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)  # about the row rather than its subject


@dataclass(frozen=True)
class Thing:
    name: str
    subject_type: str


@dataclass(frozen=True)
class Link:
    source: str
    relation: str
    target: str


Item = Review | Thing | Link


def entry_for(row: int, item: Item) -> Entry[Item]:
    if isinstance(item, Review):
        return Entry(row, item.experience.source_ref, item, len(item.experience.text) + len(str(item.experience.facts)))
    if isinstance(item, Thing):
        return Entry(row, digest(name_key(item.name), name_key(item.subject_type)), item)
    return Entry(row, digest(name_key(item.source), predicate_key(item.relation), name_key(item.target)), item)


class GraphImporter(Importer[Item]):
    def apply(self, write: Write, contents: list[Item]) -> int:
        type_of = cache(lambda path: place_path(write, split_path(path)))
        things, reviews, links = (
            [item for item in contents if isinstance(item, kind)] for kind in (Thing, Review, Link)
        )
        return _add_things(write, things, type_of) + _add_reviews(write, reviews, type_of) + _add_links(write, links)


def _add_things(write: Write, things: list[Any], type_of: Any) -> int:
    subjects, created = find_or_create_subjects(write, [Mention(thing.name) for thing in things])
    typed = [(thing, subject) for thing, subject in zip(things, subjects, strict=True) if thing.subject_type]
    taken = assert_claims(
        write, [classification(subject, type_of(thing.subject_type), Grounds()) for thing, subject in typed]
    )
    untyped = {subject.id for subject in created} - {subject.id for _, subject in typed}
    return len(untyped) + sum(not one.repeated for one in taken)


def _add_reviews(write: Write, reviews: list[Any], type_of: Any) -> int:
    known = already_imported(write, (review.experience.source_ref for review in reviews))
    fresh = [review for review in reviews if review.experience.source_ref not in known]
    experiences = [
        replace(r.experience, subject_type=type_of(r.subject_type) if r.subject_type else None) for r in fresh
    ]
    about_row = {"revision_number": 1, "text": "Metadata from the source", "source_model": write.source_model}
    write.add(
        [
            write.new(Assessment, experience_id=saved.experience.id, data=compact_json(review.metadata), **about_row)
            for review, saved in zip(fresh, record_experiences(write, experiences), strict=True)
            if review.metadata
        ]
    )
    return len(fresh)


def _add_links(write: Write, links: list[Any]) -> int:
    ends, _ = find_or_create_subjects(write, [Mention(name) for link in links for name in (link.source, link.target)])
    assertions = [
        relation_assertion(write, source, link.relation, target, Grounds())
        for link, source, target in zip(links, ends[::2], ends[1::2], strict=True)
    ]
    return sum(not taken.repeated for taken in assert_claims(write, assertions))
