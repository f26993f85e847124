"""Reading the `is_a` graph. An edge lives in its child's space, so all ancestors of a visible type are visible."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from deliberation.queries import names_of
from taxonomy import queries
from taxonomy.models import SubjectType
from taxonomy.replies import TypeSummary
from testgraph.kernel.context import Read
from testgraph.kernel.text import shorten

MAX_PATH_LENGTH = 600


class TypeLabel(NamedTuple):
    name: str
    path: str


class Lineage:
    """Some types with everything above them."""

    def __init__(self, type_ids: Iterable[str]) -> None:
        self.parents: dict[str, dict[str, str]] = defaultdict(dict)  # child, parent, claim; the oldest edge first
        for edge in queries.edges_above(type_ids):
            self.parents[edge.child_id].setdefault(edge.parent_id, edge.claim_id)

    def ancestors(self, type_id: str) -> set[str]:
        found: set[str] = set()
        frontier = [type_id]
        while frontier:
            fresh = self.parents[frontier.pop()].keys() - found
            found |= fresh
            frontier += fresh
        return found

    def would_cycle(self, child: str, parent: str) -> bool:
        return child == parent or child in self.ancestors(parent)

    def primary_path(self, type_id: str) -> list[str]:
        """From the top down, along each type's oldest edge."""
        path = [type_id]
        while parents := self.parents[path[-1]]:
            path.append(next(iter(parents)))
        return path[::-1]

    def claims_along(self, path: list[str]) -> list[str]:
        return [self.parents[child][parent] for parent, child in pairwise(path)]


def paths_of(read: Read, type_ids: Iterable[str]) -> dict[str, TypeLabel]:
    """Each canonical type's name and its path, as in `transportation > ferry`."""
    if not (type_ids := set(type_ids)):
        return {}
    lineage = Lineage(type_ids)
    paths = {type_id: lineage.primary_path(type_id) for type_id in type_ids}
    names = names_of(SubjectType, (id for path in paths.values() for id in path))
    read.show(claim_id for path in paths.values() for claim_id in lineage.claims_along(path))
    return {id: TypeLabel(names[id], _spelled([names[step] for step in path])) for id, path in paths.items()}


def path_names(read: Read, type_id: str) -> list[str]:
    lineage = Lineage([type_id])
    path = lineage.primary_path(type_id)
    read.show(lineage.claims_along(path))
    names = names_of(SubjectType, path)
    return [names[id] for id in path]


def describe(read: Read, type_ids: Iterable[str]) -> list[TypeSummary]:
    type_ids = list(type_ids)
    paths = paths_of(read, type_ids)
    descriptions = dict(SubjectType.objects.filter(id__among=type_ids).values_list("id", "description"))
    return [
        TypeSummary(id=id, name=paths[id].name, path=paths[id].path, description=shorten(descriptions[id], 200) or None)
        for id in type_ids
    ]


def _spelled(names: list[str]) -> str:
    path = " > ".join(names)
    return path if len(path) <= MAX_PATH_LENGTH else "…" + path[-MAX_PATH_LENGTH:]
