"""What a subject brings about, what it needs, and what rests on it."""

from typing import NamedTuple

import networkx as nx

from deliberation.queries import names_of
from deliberation.replies.parts import Chain
from evidence.causal.walking import Graph, Route, Walk, spread
from evidence.models import CAUSES, Subject
from evidence.replies.chains import chain_views
from testgraph.kernel.context import Read

LOOK_AHEAD_LINKS = 2_000


class Effect(Chain):
    other_causes: bool
    also_caused_by: str | None = None


class Dependent(Chain):
    active: bool | None = None


class Prerequisite(Dependent):
    step: int
    cycle: bool | None = None
    in_plan: bool | None = None


class PlanStep(NamedTuple):
    subject_id: str
    number: int
    is_cycle: bool


def chains_to(read: Read, walk: Walk, ids: list[str]) -> list[Chain]:
    return chain_views(read, [walk.route_to(id) for id in ids]) if ids else []


def dependent_views(read: Read, graph: Graph, routes: list[Route]) -> list[Dependent]:
    active = graph.active_among(route.subject_ids[-1] for route in routes)
    read.show(claim.id for claim in active.values())
    return [Dependent(**vars(chain), active=chain.id in active or None) for chain in chain_views(read, routes)]


def effect_views(read: Read, graph: Graph, walk: Walk, ids: list[str]) -> list[Effect]:
    """An effect has other causes if some chain reaches it from outside all that the starts bring about."""
    if not ids:
        return []
    ours = set(walk.reached)
    arriving = [link for link in graph.links(set(walk.found()), CAUSES, forward=False) if graph.admits(link)]
    if walk.stopped and any(link.source not in ours for link in arriving):
        ours |= set(graph.walk(ours, CAUSES, forward=True, most=len(walk.links) + LOOK_AHEAD_LINKS).reached)
    from_outside = spread(sorted({link.source for link in arriving} - ours), arriving)
    other_routes = {id: from_outside.route_to(id) for id in ids if id in from_outside.reached}
    names = names_of(Subject, (route.subject_ids[0] for route in other_routes.values()))
    read.show(route.links[0].claim_id for route in other_routes.values())
    other_causes = {id: names[route.subject_ids[0]] for id, route in other_routes.items()}
    return [
        Effect(**vars(chain), other_causes=chain.id in other_causes, also_caused_by=other_causes.get(chain.id))
        for chain in chains_to(read, walk, ids)
    ]


def workable_order(needed: Walk) -> list[PlanStep]:
    """Each prerequisite after all that it requires. Those that require each other share a step."""
    requirements = nx.DiGraph([(link.target, link.source) for link in needed.links if link.source != link.target])
    groups = nx.condensation(requirements)
    required = {link.target for link in needed.links if link.source != link.target}
    members = [sorted(groups.nodes[group]["members"]) for group in nx.lexicographical_topological_sort(groups)]
    steps = [group for group in members if required.intersection(group)]
    return [PlanStep(id, number, len(group) > 1) for number, group in enumerate(steps, 1) for id in group]


def prerequisite_views(read: Read, graph: Graph, walk: Walk, order: list[PlanStep]) -> list[Prerequisite]:
    views = dependent_views(read, graph, [walk.route_to(step.subject_id) for step in order])
    return [
        Prerequisite(**vars(view), step=step.number, cycle=step.is_cycle or None, in_plan=view.depth == 0 or None)
        for view, step in zip(views, order, strict=True)
    ]
