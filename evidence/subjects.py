"""Finding and creating subjects. Only an id, an identifier or an equal name matches; similar names are offered."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BeforeValidator, Field

from deliberation.claims.merging import names_of
from evidence import queries
from evidence.models import Identifier, Subject, SubjectName
from evidence.search.indexing import names_changed, placed_in, subjects_changed
from testgraph.kernel import sql
from testgraph.kernel.context import Read, Write
from testgraph.kernel.errors import Code, Refusal, not_found
from testgraph.kernel.ids import prefix_of
from testgraph.kernel.limits import MAX_BATCH
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.schema import Name, Named
from testgraph.kernel.spaces import nearest
from testgraph.kernel.text import digest, name_key, predicate_key
from testgraph.textindex.names import add_names, look_alikes

MAX_CANDIDATES = 10
_Value = Annotated[Name, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Identifiers = Annotated[dict[Name, _Value], Field(max_length=MAX_BATCH, description='Such as {"isbn": "…"}')]


@dataclass(frozen=True)
class Mention:
    """How a caller refers to a subject."""

    name: str
    context: str = ""
    identifiers: dict[str, str] = field(default_factory=dict)
    only_without_context: bool = False

    @property
    def identifier_keys(self) -> dict[str, str]:
        return {predicate_key(scheme): identifier_key(scheme, value) for scheme, value in self.identifiers.items()}


@dataclass(frozen=True)
class Known:
    id: str  # as named, which is what a record keeps
    canonical_id: str
    space_id: str
    name: str
    context: str
    context_key: str


class SubjectSummary(Named):
    context: str | None = None
    space: str


class SubjectCandidate(SubjectSummary):
    why: str
    similarity: float | None = None
    matched_name: str | None = None


def identifier_key(scheme: str, value: str) -> str:
    # Case counts: it can be all that tells two paths or two video ids apart.
    return digest(predicate_key(scheme), value.strip())


class Directory:
    """The subjects that some mentions could mean, among the names given in some spaces."""

    def __init__(self, read: Read, mentions: Sequence[Mention], space_ids: Iterable[str]) -> None:
        self.read = read
        self.space_ids = set(space_ids)
        self.by_name = self._by_key(queries.subjects_by_name({name_key(mention.name) for mention in mentions}))
        wanted = {key for mention in mentions for key in mention.identifier_keys.values()}
        self.by_identifier = self._by_key(queries.subjects_by_identifier(wanted))
        self.by_id: dict[str, Subject] = {}
        if ids := {mention.name for mention in mentions if prefix_of(mention.name)}:
            self.by_id = {s.id: s for s in Subject.objects.visible_to(read.principal).filter(id__among=ids)}
        self.identifiers: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        if wanted:
            known = [k for found in (*self.by_name.values(), *self.by_identifier.values()) for k in found]
            canonical = {one.canonical_id for one in (*known, *map(as_known, self.by_id.values()))}
            held = Identifier.objects.filter(subject__canonical_id__among=canonical)
            held = held.filter(space_id__within={*self.space_ids, COMMONS_ID})
            for canonical_id, scheme, key in held.values_list("subject__canonical_id", "scheme", "key"):
                self.identifiers[canonical_id][scheme].add(key)

    def matches(self, mention: Mention) -> list[Known]:
        if prefix_of(mention.name):
            if (subject := self.by_id.get(mention.name)) is None:
                raise not_found("subject")
            if isinstance(self.read, Write):
                self.read.require_usable(subject)
            return [as_known(subject)]
        context = name_key(mention.context)
        identified = [one for key in mention.identifier_keys.values() for one in self.by_identifier[key]]
        fitting = [one for one in identified if not (context and one.context_key) or context == one.context_key]
        fitting = [one for one in fitting if not self.clashes(one, mention)] or [
            one
            for one in self.by_name[name_key(mention.name)]
            if context in ("", one.context_key) and not self.clashes(one, mention)
        ]
        return list({one.canonical_id: one for one in reversed(fitting)}.values())[::-1]

    def clashes(self, subject: Known, mention: Mention) -> bool:
        held = self.identifiers[subject.canonical_id]
        return any(held[scheme] and key not in held[scheme] for scheme, key in mention.identifier_keys.items())

    def ambiguity(self, candidates: Sequence[Known]) -> Refusal:
        listed = [brief(self.read, one) for one in candidates[:MAX_CANDIDATES]]
        return Refusal(
            Code.AMBIGUOUS, "That fits several subjects. Give the id of the one you mean.", candidates=listed
        )

    def _by_key(self, rows: list[queries.KeyedSubject]) -> dict[str, list[Known]]:
        found = defaultdict(list)
        for row in rows:
            if row.key_space_id in self.space_ids:
                found[row.key].append(as_known(row))
        return found


def as_known(subject: Subject | queries.KeyedSubject) -> Known:
    return Known(subject.id, subject.canonical_id, subject.space_id, subject.name, subject.context, subject.context_key)


def brief(read: Read, subject: Known) -> SubjectSummary:
    is_merged = subject.id != subject.canonical_id
    name = names_of(Subject, [subject.canonical_id])[subject.canonical_id] if is_merged else subject.name
    space = read.space_name(subject.space_id)
    return SubjectSummary(id=subject.canonical_id, name=name, context=subject.context or None, space=space)


def find_subjects(read: Read, mentions: Sequence[Mention]) -> list[Known]:
    """Existing subjects. A write looks in its own space; a read in its default space first, and the commons last."""
    home = read.space.id if isinstance(read, Write) else read.principal.default_space_id
    directory = Directory(read, mentions, [read.space.id] if isinstance(read, Write) else read.principal.visible)
    found = []
    for mention in mentions:
        matches = nearest(directory.matches(mention), home)
        if not matches:
            advice = "Give the id of a candidate, or create it with save_experience or relate_subjects."
            raise not_found("subject", advice, name=mention.name, candidates=near_matches(read, mention.name))
        if len(matches) > 1:
            raise directory.ambiguity(matches)
        found.append(matches[0])
    return found


def find_or_create_subjects(write: Write, mentions: Sequence[Mention]) -> tuple[list[Known], list[Known]]:
    """Each mention's subject, and those among them that are new. New names and identifiers are kept too."""
    directory = Directory(write, mentions, [write.space.id])
    found, created, names, identifiers = [], [], [], []
    for mention in mentions:
        matches = directory.matches(mention)
        if mention.only_without_context or (write.principal.is_import and len(matches) > 1):
            # Nobody is at hand to choose, so a plain name means the oldest subject that has no context.
            matches = [one for one in matches if one.context_key == name_key(mention.context)][:1]
        if len(matches) > 1:
            raise directory.ambiguity(matches)
        if not matches:
            made = write.new(Subject, name=mention.name, context=mention.context, context_key=name_key(mention.context))
            made.canonical_id = made.id
            created.append(made)
        subject = matches[0] if matches else as_known(created[-1])
        found.append(subject)
        namesakes = directory.by_name[name_key(mention.name)]
        if not prefix_of(mention.name) and subject.canonical_id not in {one.canonical_id for one in namesakes}:
            namesakes.append(subject)
            names.append(write.new(SubjectName, named_id=subject.id, text=mention.name, canonical=not matches))
        identifiers += _new_identifiers(write, directory, subject, mention)
    write.add(created)
    add_names(write, names)
    write.add(identifiers)
    new_ids = {subject.id for subject in created}
    subjects_changed(write, new_ids)
    names_changed(write, {*(name.named_id for name in names), *(one.subject_id for one in identifiers)} - new_ids)
    return found, [as_known(subject) for subject in created]


def add_identifiers(write: Write, subject: Known, identifiers: dict[str, str]) -> None:
    mention = Mention(subject.id, identifiers=identifiers)
    fresh = _new_identifiers(write, Directory(write, [mention], [write.space.id]), subject, mention)
    write.add(fresh)
    names_changed(write, [subject.id] if fresh else [])


def add_aliases(write: Write, subject: Known, aliases: Sequence[str]) -> None:
    known = SubjectName.objects.filter(named_id=subject.id, space_id__within=[write.space.id])
    taken = set(known.values_list("key", flat=True))
    fresh = [text for key, text in {name_key(alias): alias for alias in aliases}.items() if key not in taken]
    add_names(write, [write.new(SubjectName, named_id=subject.id, text=text) for text in fresh])
    names_changed(write, [subject.id] if fresh else [])


def rename_subject(write: Write, subject: Subject, name: str) -> None:
    """The old name stays as an alias."""
    add_names(write, [write.new(SubjectName, named_id=subject.id, text=name, canonical=True)])
    subject.name = name
    sql.update([subject], ["name"])
    names_changed(write, [subject.id, *placed_in({subject.id})])


def near_matches(
    read: Read, name: str, *, leave_out: Iterable[str] = (), at_least: float = 0.3, most: int = 5
) -> list[SubjectCandidate]:
    spaces = {read.space.id, COMMONS_ID} if isinstance(read, Write) else read.principal.visible
    skipped = set(leave_out)
    alike = [
        match for match in look_alikes(SubjectName, spaces, name, at_least=at_least) if match.named_id not in skipped
    ]
    if not alike:
        return []
    subjects = {row.id: row for row in queries.merged_subjects(match.named_id for match in alike)}
    offered: dict[str, SubjectCandidate] = {}
    for match in alike:
        subject = subjects[match.named_id]
        if subject.canonical_id not in skipped and subject.canonical_id not in offered:
            offered[subject.canonical_id] = SubjectCandidate(
                id=subject.canonical_id,
                name=subject.canonical_name,
                context=subject.context or None,
                space=read.space_name(subject.canonical_space_id),
                why=match.why,
                similarity=match.similarity,
                matched_name=match.text if match.text != subject.canonical_name else None,
            )
    return list(offered.values())[:most]


def _new_identifiers(write: Write, directory: Directory, subject: Known, mention: Mention) -> list[Identifier]:
    if directory.clashes(subject, mention):
        message = "The subject has another identifier of that kind. A different identifier means a different subject."
        raise Refusal(Code.CONFLICT, message, subject=brief(write, subject))
    fresh = []
    for scheme, value in mention.identifiers.items():
        key, scheme = identifier_key(scheme, value), predicate_key(scheme)
        if subject.canonical_id not in {one.canonical_id for one in directory.by_identifier[key]}:
            directory.by_identifier[key].append(subject)
            directory.identifiers[subject.canonical_id][scheme].add(key)
            fresh.append(write.new(Identifier, subject_id=subject.id, scheme=scheme, value=value, key=key))
    return fresh
