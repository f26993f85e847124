"""A subject as operations pass it around, and as replies name it."""

from dataclasses import dataclass

from deliberation.queries import names_of
from evidence import me, queries
from evidence.models import Subject
from testgraph.kernel.context import Read
from testgraph.kernel.principal import SpaceRef
from testgraph.kernel.schema import Named


@dataclass(frozen=True)
class Known:
    id: str  # as named, which is what a record keeps
    canonical_id: str
    space_id: str
    name: str
    context: str = ""
    context_key: str = ""
    is_stored: bool = True  # `me` is known before anything is saved about it


class SubjectSummary(Named):
    context: str | None = None
    space: str


def as_known(subject: Subject | queries.KeyedSubject) -> Known:
    return Known(subject.id, subject.canonical_id, subject.space_id, subject.name, subject.context, subject.context_key)


def known_me(space: SpaceRef, account_id: str) -> Known:
    id = me.me_id(space.id, account_id)
    if stored := Subject.objects.filter(id=id).first():
        return as_known(stored)
    return Known(id, id, space.id, me.name_of_me(space, account_id), is_stored=False)


def brief(read: Read, subject: Known) -> SubjectSummary:
    name = subject.name
    if subject.id != subject.canonical_id:
        name = names_of(Subject, [subject.canonical_id])[subject.canonical_id]
    space = read.space_name(subject.space_id)
    return SubjectSummary(id=subject.canonical_id, name=name, context=subject.context or None, space=space)
