"""The part that all importers of experiences share."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

from deliberation.claims.asserting import assert_claims
from deliberation.claims.citations import Grounds
from evidence.importers.items import Item, Link, Review, Thing, entry_for
from evidence.importers.storing import ReviewStore, Sample
from evidence.kinds.classification import classification
from evidence.operations.relations import relation_assertion
from evidence.subjects import find_or_create_subjects
from taxonomy.lookup import Found, split_path
from taxonomy.paths import place_path
from testgraph.kernel.context import Write
from testgraph.kernel.importing.running import Entry, Importer, Skipped, Stored, Unusable

R = TypeVar("R")
Entries = Iterator[Entry[Item] | Skipped]


class GraphImporter(Importer[Item]):
    format = ""  # what the file was taken for
    is_export = False  # all that a product held at one time, and so not a file that a person edits

    def __init__(self) -> None:
        self.store = ReviewStore()
        self.notes: list[str] = []  # on how the file was read

    @property
    def samples(self) -> list[Sample]:
        return self.store.samples

    def survey(self, content: Item) -> None:
        if self.is_export and isinstance(content, Review):
            self.store.age.note(content)

    def apply(self, write: Write, contents: list[Item]) -> Stored:
        type_of = cache(lambda path: place_path(write, split_path(path)))
        added = _add_things(write, [item for item in contents if isinstance(item, Thing)], type_of)
        reviews = [item for item in contents if isinstance(item, Review)]
        stored = self.store.store(write, reviews, type_of, is_export=self.is_export)
        stored.added += added + _add_links(write, [item for item in contents if isinstance(item, Link)])
        return stored

    def summary(self) -> list[str]:
        return [f"Read as {self.format}.", *self.notes] if self.format else self.notes

    def remarks(self, *, dry_run: bool) -> Iterable[str]:
        samples = [f"  {sample}" for sample in self.samples] if dry_run else []
        return [*self.summary(), *(["The first rows:"] if samples else []), *samples]


def entries_from(rows: Iterable[tuple[int, R] | Skipped], read: Callable[[R], Iterable[Item]]) -> Entries:
    """A row that cannot be used is skipped, with its reason."""
    for found in rows:
        if isinstance(found, Skipped):
            yield found
            continue
        try:
            yield from (entry_for(found[0], item) for item in read(found[1]))
        except Unusable as problem:
            yield Skipped(found[0], str(problem))


def objects_in(records: Iterable[Any]) -> Iterator[tuple[int, dict[str, Any]] | Skipped]:
    for number, record in enumerate(records, 1):
        yield (number, record) if isinstance(record, dict) else Skipped(number, "not a JSON object")


def _add_things(write: Write, things: list[Thing], type_of: Callable[[str], Found]) -> int:
    subjects, created = find_or_create_subjects(write, [thing.subject for thing in things])
    typed = [(thing, subject) for thing, subject in zip(things, subjects, strict=True) if thing.subject_type]
    taken = assert_claims(
        write, [classification(subject, type_of(thing.subject_type), Grounds()) for thing, subject in typed]
    )
    untyped = {subject.id for subject in created} - {subject.id for _, subject in typed}
    return len(untyped) + sum(not one.repeated for one in taken)


def _add_links(write: Write, links: list[Link]) -> int:
    ends, _ = find_or_create_subjects(write, [end for link in links for end in (link.source, link.target)])
    assertions = [
        relation_assertion(write, source, link.relation, target, Grounds())
        for link, source, target in zip(links, ends[::2], ends[1::2], strict=True)
    ]
    return sum(not taken.repeated for taken in assert_claims(write, assertions))
