"""Reading the `is_a` graph. An edge lives in its child's space, so all ancestors of a visible type are visible."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from deliberation.claims.merging import names_of
from taxonomy.models import SubjectType
from testgraph.kernel import sql
from testgraph.kernel.context import Read
from testgraph.kernel.text import shorten

MAX_PATH_LENGTH = 600
_UPWARDS = """
    WITH RECURSIVE up(child_id, parent_id, claim_id) AS (
        SELECT child_id, parent_id, claim_id FROM taxonomy_typeedge WHERE child_id {}
        UNION
        SELECT e.child_id, e.parent_id, e.claim_id FROM up JOIN taxonomy_typeedge e ON e.child_id = up.parent_id
    ) SELECT child_id, parent_id, claim_id FROM up ORDER BY claim_id
"""
_DOWNWARDS = """
    WITH RECURSIVE down(id) AS (
        SELECT id FROM taxonomy_subjecttype WHERE id {}
        UNION
        SELECT e.child_id FROM down JOIN taxonomy_typeedge e ON e.parent_id = down.id
    ) SELECT id FROM down
"""


class Lineage:
    """Some types with everything above them."""

    def __init__(self, type_ids: Iterable[str]) -> None:
        self.parents: dict[str, dict[str, str]] = defaultdict(dict)  # child, parent, claim; the oldest edge first
        test, ids = sql.among(set(type_ids))
        for child, parent, claim_id in sql.select(_UPWARDS.format(test), [ids]):
            self.parents[child].setdefault(parent, claim_id)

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


def subtree_sql(type_ids: Iterable[str]) -> tuple[str, Any]:
    """A query for the types and all below them, in any space, and its one parameter."""
    test, ids = sql.among(set(type_ids))
    return _DOWNWARDS.format(test), ids


def paths_of(read: Read, type_ids: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Each canonical type's name and its path, as in `transportation > ferry`."""
    if not (type_ids := set(type_ids)):
        return {}
    lineage = Lineage(type_ids)
    paths = {type_id: lineage.primary_path(type_id) for type_id in type_ids}
    names = names_of(SubjectType, (id for path in paths.values() for id in path))
    read.show(claim_id for path in paths.values() for claim_id in lineage.claims_along(path))
    return {id: (names[id], _spelled([names[step] for step in path])) for id, path in paths.items()}


def path_names(read: Read, type_id: str) -> list[str]:
    lineage = Lineage([type_id])
    path = lineage.primary_path(type_id)
    read.show(lineage.claims_along(path))
    names = names_of(SubjectType, path)
    return [names[id] for id in path]


def describe(read: Read, type_ids: Iterable[str]) -> list[dict[str, str]]:
    type_ids = list(type_ids)
    paths = paths_of(read, type_ids)
    descriptions = dict(SubjectType.objects.filter(id__among=type_ids).values_list("id", "description"))
    return [
        {"id": id, "name": paths[id][0], "path": paths[id][1]}
        | ({"description": shorten(descriptions[id], 200)} if descriptions[id] else {})
        for id in type_ids
    ]


def _spelled(names: list[str]) -> str:
    path = " > ".join(names)
    return path if len(path) <= MAX_PATH_LENGTH else "…" + path[-MAX_PATH_LENGTH:]
