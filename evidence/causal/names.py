"""The subjects that a plan's names mean. A name that fits none, or several, is reported and fails nothing."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from evidence import queries
from evidence.known import Known
from evidence.similar import SubjectCandidate, near_matches, the_person
from evidence.subjects import MAX_CANDIDATES, Directory, Mention
from testgraph.kernel.context import Read
from testgraph.kernel.errors import Refusal
from testgraph.kernel.schema import Output
from testgraph.kernel.spaces import nearest


class UnresolvedName(Output):
    name: str
    problem: Literal["unknown", "ambiguous"]
    near_matches: list[SubjectCandidate]


class Unresolved(NamedTuple):
    name: str
    matches: list[Known]


def resolve_names(read: Read, names: Sequence[str]) -> tuple[dict[str, Known], list[Unresolved]]:
    mentions = [Mention(name) for name in dict.fromkeys(names)]
    directory = Directory(read, mentions, read.principal.visible)
    known, unresolved = {}, []
    for mention in mentions:
        try:
            matches = directory.matches(mention)
        except Refusal:  # an id that is missing or hidden
            matches = []
        closest = nearest(matches, read.principal.default_space_id)
        if len(closest) == 1:
            known[mention.name] = closest[0]
        else:
            unresolved.append(Unresolved(mention.name, matches[:MAX_CANDIDATES]))
    return known, unresolved


def unresolved_views(read: Read, unresolved: list[Unresolved]) -> list[UnresolvedName]:
    subjects = {row.id: row for row in queries.merged_subjects(one.id for _, matches in unresolved for one in matches)}
    views = []
    for name, matches in unresolved:
        candidates = [
            SubjectCandidate(
                id=one.canonical_id,
                name=subjects[one.id].canonical_name,
                context=one.context or None,
                space=read.space_name(one.space_id),
                why="same name",
            )
            for one in matches
        ]
        candidates = candidates or the_person(read, name) + near_matches(read, name)
        views.append(UnresolvedName(name=name, problem="ambiguous" if matches else "unknown", near_matches=candidates))
    return views
