"""Asking the causal graph."""

from collections import defaultdict
from typing import Any, Literal

import networkx as nx
from pydantic import Field

from accounts.authors import authors_of
from deliberation.claims.merging import names_of
from evidence.causal.contradictions import contradicting, flags_on, holding
from evidence.causal.walking import Graph, Walk, chain_views, spread
from evidence.models import CAUSES, REQUIRES, Subject
from evidence.subjects import Mention, find_subjects
from testgraph.kernel.context import Read
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.limits import MAX_BATCH
from testgraph.kernel.operation import operation
from testgraph.kernel.paging import PAGE_BUDGET, fit, read_cursor, size_of, write_cursor
from testgraph.kernel.schema import Cursor, Input, Name, Output

MAX_DEPTH = 20
MAX_TRACED_LINKS = 20_000
LOOK_AHEAD_LINKS = 2_000
CAVEAT = "These links are claims by AIs, not proven causation. take_stance can dispute any claim_id."
DIRECTIONS: dict[str, tuple[str | None, bool | None]] = {
    "effects": (CAUSES, True),
    "causes": (CAUSES, False),
    "prerequisites": (REQUIRES, True),
    "dependents": (REQUIRES, False),
    "neighbours": (None, None),
}
STOPPED = {
    "depth": "It stopped at the depth limit; there is more beyond.",
    "size": "It stopped at the limit on links; trace on from a result, or raise min_status.",
}


class TraceInput(Input):
    subject: Name
    direction: Literal["effects", "causes", "prerequisites", "dependents", "neighbours"]
    depth: int | None = Field(None, ge=1, le=MAX_DEPTH, description="Default 20; 1 for neighbours")
    min_status: Literal["disputed", "proposed", "agreed", "confirmed", "verified"] = "disputed"
    limit: int = Field(50, ge=1, le=MAX_BATCH)
    cursor: Cursor | None = None


class Trace(Output):
    subject_id: str
    items: list[dict[str, Any]]
    total: int
    next_cursor: str | None
    stopped_early: str | None = None
    contradictions: list[dict[str, Any]] | None = None
    note: str = CAVEAT


class PlanInput(Input):
    subjects: list[Name] = Field([], max_length=MAX_BATCH, description="To change or switch on")
    disable: list[Name] = Field([], max_length=MAX_BATCH, description="To switch off")
    cursor: Cursor | None = None


class Plan(Output):
    conflicts: list[dict[str, Any]]
    prerequisites: list[dict[str, Any]]
    effects: list[dict[str, Any]]
    affected: list[dict[str, Any]]
    totals: dict[str, int]
    next_cursor: str | None
    stopped_early: str | None = None
    note: str = CAVEAT


@operation("Trace causes or requirements")
def trace_graph(read: Read, args: TraceInput) -> Trace:
    """Walks from a subject. Each item has its path, who claimed each link, and the weakest status on it. An effect
    with other_causes could still happen without the subject."""
    [subject] = find_subjects(read, [Mention(args.subject)])
    relation, forward = DIRECTIONS[args.direction]
    graph = Graph(read.principal.visible, args.min_status)
    depth = args.depth or (MAX_DEPTH if relation else 1)
    walk = graph.walk([subject.canonical_id], relation, forward=forward, depth=depth, most=MAX_TRACED_LINKS)
    found, offset = walk.found(), read_cursor(args.cursor, 0)
    items = _shown(
        read, _effects if args.direction == "effects" else _chains, graph, walk, found[offset:][: args.limit]
    )
    end = offset + len(items)
    return Trace(
        subject_id=subject.canonical_id,
        items=items,
        total=len(found),
        next_cursor=write_cursor(end) if end < len(found) else None,
        stopped_early=STOPPED.get(walk.stopped or ""),
        contradictions=flags_on(read, [subject.canonical_id]).get(subject.canonical_id, [])[:3] or None,
    )


@operation("Check a plan")
def check_plan(read: Read, args: PlanInput) -> Plan:
    """Call before changing something. Returns conflicts (each with the two chains that lead to it), prerequisites in
    a workable order, predicted effects, and the dependents that may break."""
    if not args.subjects and not args.disable:
        raise Refusal(Code.INVALID_INPUT, "Give at least one of subjects and disable.")
    known = [one.canonical_id for one in find_subjects(read, [Mention(n) for n in (*args.subjects, *args.disable)])]
    on, off = known[: len(args.subjects)], known[len(args.subjects) :]
    graph = Graph(read.principal.visible)
    needed = graph.walk(on, REQUIRES, forward=True, most=MAX_TRACED_LINKS)
    caused = graph.walk([id for id in needed.reached if id not in off], CAUSES, forward=True, most=MAX_TRACED_LINKS)
    dependents = graph.walk([*on, *off], REQUIRES, forward=False, most=MAX_TRACED_LINKS)
    order = _workable_order(needed)
    sections: dict[str, tuple[Any, Walk, list[Any]]] = {
        "conflicts": (_conflict_views, needed, _conflicts(graph, needed, set(off))),
        "prerequisites": (_prerequisites, needed, order),
        "effects": (_effects, caused, caused.found()),
        "affected": (_dependents, dependents, dependents.found()),
    }
    offsets = dict(zip(sections, read_cursor(args.cursor, [0] * len(sections)), strict=True))
    shown = {
        name: _shown(read, view, graph, walk, entries[offsets[name] :][:MAX_BATCH])
        for name, (view, walk, entries) in sections.items()
    }
    budget = PAGE_BUDGET
    for index, name in enumerate(sorted(shown, key=lambda name: size_of(shown[name]))):  # short ones leave room
        shown[name] = fit(shown[name], budget // (len(shown) - index))
        offsets[name] += len(shown[name])
        budget -= size_of(shown[name])
    totals = {name: len(entries) for name, (_, _, entries) in sections.items()}
    more = any(offsets[name] < total for name, total in totals.items())
    return Plan(
        **shown,
        totals=totals,
        next_cursor=write_cursor(list(offsets.values())) if more else None,
        stopped_early=STOPPED.get(needed.stopped or caused.stopped or dependents.stopped or ""),
    )


def _shown(read: Read, view: Any, graph: Graph, walk: Walk, entries: list[Any]) -> list[Any]:
    return fit(view(read, graph, walk, entries), PAGE_BUDGET - 3_000) if entries else []


def _chains(read: Read, graph: Graph, walk: Walk, ids: list[str]) -> list[dict[str, Any]]:
    return chain_views(read, [walk.chain(id) for id in ids])


def _dependents(read: Read, graph: Graph, walk: Walk, ids: list[str]) -> list[dict[str, Any]]:
    active = graph.active_among(ids)
    read.show(claim.id for claim in active.values())
    return [view | ({"active": True} if view["id"] in active else {}) for view in _chains(read, graph, walk, ids)]


def _effects(read: Read, graph: Graph, walk: Walk, ids: list[str]) -> list[dict[str, Any]]:
    """An effect has other causes if some chain reaches it from outside all that the starts bring about."""
    ours, effects = set(walk.reached), set(walk.found())
    arriving = [link for link in graph.links(effects, CAUSES, forward=False) if graph.admits(link)]
    if walk.stopped and any(link.source not in ours for link in arriving):
        ours |= set(graph.walk(ours, CAUSES, forward=True, most=len(walk.links) + LOOK_AHEAD_LINKS).reached)
    from_outside = spread(sorted({link.source for link in arriving} - ours), arriving)
    chains = {id: from_outside.chain(id) for id in ids if id in from_outside.reached}
    names = names_of(Subject, (subjects[0] for subjects, _ in chains.values()))
    read.show(links[0].claim_id for _, links in chains.values())
    return [
        view | {"other_causes": id in chains} | ({"also_caused_by": names[chains[id][0][0]]} if id in chains else {})
        for id, view in zip(ids, _chains(read, graph, walk, ids), strict=True)
    ]


def _workable_order(needed: Walk) -> list[tuple[str, int, bool]]:
    """Each prerequisite after all that it requires, with its step and whether that step is a cycle."""
    requirements = nx.DiGraph([(link.target, link.source) for link in needed.links if link.source != link.target])
    groups = nx.condensation(requirements)
    required = {link.target for link in needed.links if link.source != link.target}
    members = [sorted(groups.nodes[group]["members"]) for group in nx.lexicographical_topological_sort(groups)]
    steps = [group for group in members if required.intersection(group)]
    return [(id, step, len(group) > 1) for step, group in enumerate(steps, 1) for id in group]


def _prerequisites(read: Read, graph: Graph, walk: Walk, order: list[tuple[str, int, bool]]) -> list[dict[str, Any]]:
    views = _dependents(read, graph, walk, [id for id, _, _ in order])
    return [
        view | {"step": step} | ({"cycle": True} if in_cycle else {}) | ({} if view["depth"] else {"in_plan": True})
        for view, (_, step, in_cycle) in zip(views, order, strict=True)
    ]


def _conflicts(graph: Graph, needed: Walk, off: set[str]) -> list[dict[str, Any]]:
    conflicts: list[dict[str, Any]] = [
        {"kind": "needed_but_disabled", "chains": [needed.chain(id), ([id], [])]} for id in needed.reached if id in off
    ]
    links = contradicting(graph, needed.reached)
    held, active = holding(graph, {id for link in links for id in (link.source, link.target)}, off)
    by_kind: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for link in links:
        ours, other = (link.source, link.target) if link.source in needed.reached else (link.target, link.source)
        if other in needed.reached:
            by_kind["inside_plan"].append({"link": link, "chains": [needed.chain(ours), needed.chain(other)]})
        elif other in held.reached:
            chain = held.chain(other)
            by_kind["with_active"].append(
                {"link": link, "chains": [needed.chain(ours), chain], "active": active[chain[0][0]]}
            )
    return conflicts + [conflict | {"kind": kind} for kind, group in by_kind.items() for conflict in group]


def _conflict_views(read: Read, graph: Graph, walk: Walk, conflicts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    chains = chain_views(read, [chain for conflict in conflicts for chain in conflict["chains"]])
    authors = authors_of(one[part].author_id for one in conflicts for part in ("link", "active") if part in one)
    views = []
    for conflict, pair in zip(conflicts, zip(chains[::2], chains[1::2], strict=True), strict=True):
        view = {"kind": conflict["kind"], "between": [chain["name"] for chain in pair], "chains": list(pair)}
        if link := conflict.get("link"):
            read.show([link.claim_id])
            view |= {"claim_id": link.claim_id, "status": link.status, "claimed_by": authors[link.author_id].label}
        if reason := conflict.get("active"):
            read.show([reason.id])
            view["active"] = {
                "claim_id": reason.id,
                "status": reason.status,
                "claimed_by": authors[reason.author_id].label,
            }
        views.append(view)
    return views
