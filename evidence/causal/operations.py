"""Asking the causal graph."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from deliberation.replies.parts import Chain
from evidence.causal.conflicts import Conflict, conflict_views, find_conflicts
from evidence.causal.consequences import (
    Dependent,
    Effect,
    Prerequisite,
    chains_to,
    dependent_views,
    effect_views,
    prerequisite_views,
    workable_order,
)
from evidence.causal.contradictions import flags_on
from evidence.causal.walking import Graph
from evidence.models import CAUSES, REQUIRES
from evidence.subjects import Mention, find_subjects
from testgraph.kernel.context import Read
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.limits import MAX_BATCH
from testgraph.kernel.operation import operation
from testgraph.kernel.paging import PAGE_BUDGET, fit, read_cursor, size_of, write_cursor
from testgraph.kernel.schema import Contradiction, Cursor, Input, Name, Output

MAX_DEPTH = 20
MAX_TRACED_LINKS = 20_000
SECTION_BUDGET = PAGE_BUDGET - 3_000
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
    items: Sequence[Effect | Chain]
    total: int
    next_cursor: str | None
    stopped_early: str | None = None
    contradictions: list[Contradiction] | None = None
    note: str = CAVEAT


class PlanInput(Input):
    subjects: list[Name] = Field([], max_length=MAX_BATCH, description="To change or switch on")
    disable: list[Name] = Field([], max_length=MAX_BATCH, description="To switch off")
    cursor: Cursor | None = None


class PlanTotals(Output):
    conflicts: int
    prerequisites: int
    effects: int
    affected: int


class Plan(Output):
    conflicts: list[Conflict]
    prerequisites: list[Prerequisite]
    effects: list[Effect]
    affected: list[Dependent]
    totals: PlanTotals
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
    found = walk.found()
    offset = read_cursor(args.cursor, 0)
    page = found[offset:][: args.limit]
    views = effect_views(read, graph, walk, page) if args.direction == "effects" else chains_to(read, walk, page)
    items = fit(views, SECTION_BUDGET)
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
    conflicts = find_conflicts(graph, needed, set(off))
    order = workable_order(needed)
    effect_ids = caused.found()
    affected_ids = dependents.found()
    totals = PlanTotals(
        conflicts=len(conflicts), prerequisites=len(order), effects=len(effect_ids), affected=len(affected_ids)
    )
    sections = list(PlanTotals.model_fields)
    offsets = dict(zip(sections, read_cursor(args.cursor, [0] * len(sections)), strict=True))

    def page(section: str) -> slice:
        return slice(offsets[section], offsets[section] + MAX_BATCH)

    plan = Plan(
        conflicts=conflict_views(read, conflicts[page("conflicts")]),
        prerequisites=prerequisite_views(read, graph, needed, order[page("prerequisites")]),
        effects=effect_views(read, graph, caused, effect_ids[page("effects")]),
        affected=dependent_views(read, graph, dependents, affected_ids[page("affected")]),
        totals=totals,
        next_cursor=None,
        stopped_early=STOPPED.get(needed.stopped or caused.stopped or dependents.stopped or ""),
    )
    _cut_to_fit([getattr(plan, section) for section in sections])
    ends = {section: offsets[section] + len(getattr(plan, section)) for section in sections}
    if any(end < getattr(totals, section) for section, end in ends.items()):
        plan.next_cursor = write_cursor(list(ends.values()))
    return plan


def _cut_to_fit(sections: list[list[Output]]) -> None:
    """The sections share one page. The short ones go first, and leave the room that they do not need."""
    for section in sections:
        section[:] = fit(section, SECTION_BUDGET)
    budget = PAGE_BUDGET
    for done, section in enumerate(sorted(sections, key=size_of)):
        section[:] = fit(section, budget // (len(sections) - done))
        budget -= size_of(section)
