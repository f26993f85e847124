"""Giving restored merges and type edges the effect that they had.

Whether a merge holds, and which edge of a would-be cycle is in the tree, depends on what happened in which order. The
records alone cannot tell, so the file's word is stored before the statuses are worked out again.
"""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from deliberation.claims.kinds import KINDS
from deliberation.claims.regrouping import regroup
from deliberation.models import Claim, Resolution, Stance
from deliberation.rule import Status
from portability.format import Line
from portability.restoring.reading import Export
from portability.verify.rebuilding import follow_type_merges
from taxonomy.kinds import IS_A, TYPE_EDGE
from taxonomy.models import TypeEdge
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.executor import upkeep
from testgraph.kernel.models import Space
from testgraph.kernel.principal import NOBODY_IDS


def restore_effects(export: Export, space: Space) -> None:
    """An edge can keep two types from merging, and a merge moves edges. So the edges are put back before and after."""
    _put_back(export, space)
    follow_type_merges(space)
    _put_back(export, space)


def _put_back(export: Export, space: Space) -> None:
    for step in (_store_standing, _plant_edges):
        for lines in _claim_lines(export):
            with upkeep(space) as write:
                step(write, export, lines)


def _claim_lines(export: Export) -> Iterator[list[Line]]:
    kinds = {TYPE_EDGE.name, *(kind.name for kind in KINDS.values() if kind.moves_claims)}
    return sql.batches((line for _, line in export.lines("claim") if line["sealed"]["kind"] in kinds), 500)


def _store_standing(write: Write, export: Export, lines: list[Line]) -> None:
    claims, out_of_tree = [], []
    for line in lines:
        claims.append(claim := export.row(line))
        claim.holds = claim.holds and not _was_held_back_by_the_commons(export, line)
        if claim.kind == TYPE_EDGE.name and not (claim.holds and _was_in_tree(line)):
            out_of_tree.append(claim.id)
    stored = {one.id: _effect(one) for one in _untouched(write, [claim.id for claim in claims])}
    changed = [one for one in claims if one.id in stored and stored[one.id] != _effect(one)]
    sql.update(changed, Claim.JUDGED)
    TypeEdge.objects.filter(claim_id__among=stored.keys() & out_of_tree).delete()


def _plant_edges(write: Write, export: Export, lines: list[Line]) -> None:
    ids = [export.ids(line["sealed"]["id"]) for line in lines if _was_in_tree(line)]
    edges = _untouched(write, ids).filter(kind=TYPE_EDGE.name, predicate=IS_A, holds=True)
    regroup(write, list(edges.select_related("question")))
    missing = edges.exclude(Exists(TypeEdge.objects.filter(claim=OuterRef("id"))))
    TYPE_EDGE.apply(write, list(missing.order_by("id")))


def _untouched(write: Write, claim_ids: list[str]) -> QuerySet[Any]:
    """Once a voice of this server has spoken on a question, the file no longer has the last word on it."""
    spoken = Stance.objects.filter(question=OuterRef("question"), author__from_export=False)
    spoken = spoken.exclude(author_id__in=NOBODY_IDS)
    resolved = Resolution.objects.filter(deliberation__question=OuterRef("question"), author__from_export=False)
    claims = Claim.objects.filter(id__among=claim_ids, space_id__within=[write.space.id]).not_erased()
    return claims.filter(~Exists(spoken), ~Exists(resolved))


def _was_in_tree(line: Line) -> bool:
    return bool(line["state"].get("in_tree", True))


def _was_held_back_by_the_commons(export: Export, line: Line) -> bool:
    """A private claim cannot merge or move what is in the commons. Nor may it once that is the space's own."""
    sealed, is_adopted = line["sealed"], export.ids.is_adopted
    source, target = map(export.merges.root_of, (sealed["topic"], sealed["target"]))
    if line.get("embedded"):
        return False
    if sealed["kind"] == TYPE_EDGE.name:
        return sealed["predicate"] == IS_A and source != target and is_adopted(source)
    return source != target and (is_adopted(source) or is_adopted(target))


def _effect(claim: Claim) -> tuple[bool, bool]:
    return claim.holds, claim.status == Status.RETIRED
