"""The answer to a plan, with what an agent must know first."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pydantic import Field

from evidence.causal.conflicts import Conflict, conflict_views, find_conflicts
from evidence.causal.consequences import (
    Dependent,
    Effect,
    Prerequisite,
    dependent_views,
    effect_views,
    prerequisite_views,
    workable_order,
)
from evidence.causal.doubles import Double, find_doubles
from evidence.causal.names import UnresolvedName, resolve_names, unresolved_views
from evidence.causal.notes import PlanNote, find_notes, note_views
from evidence.causal.reach import Reach
from evidence.causal.sections import Section, fill_page
from evidence.causal.surroundings import NearbyRelation, Surroundings, nearby_views
from evidence.causal.walking import Graph
from evidence.known import Known
from testgraph.kernel.context import Read
from testgraph.kernel.schema import Named, Output
from testgraph.kernel.text import count_of

CAVEAT = "These links are claims by AIs, not proven causation. take_stance can dispute any claim_id."
NOTHING_RECORDED = (
    "Nothing is recorded about what this change needs, causes or breaks. That does not mean that it is safe: "
    "check by other means, and record what you find with relate_subjects."
)
NO_CHAINS = "Beyond that, nothing is recorded about this change, which does not mean that it is safe."
STOPPED = "It stopped at the limit on links, so more may be concerned. Check fewer subjects at a time."
UNRESOLVED_PER_PAGE = 20  # each is a search of the name index
NOTES_PER_PAGE = 50


class PlanTotals(Output):
    """Over all pages. A section that the reply leaves out has no total."""

    unresolved: int | None = None
    notes: int
    conflicts: int
    possible_conflicts: int | None = None
    maybe_same: int | None = None
    prerequisites: int
    effects: int
    affected: int
    stopped_effects: int | None = None
    other_links: int | None = None
    not_followed: int | None = None
    upcoming: int | None = None
    nothing_recorded: int | None = None


class Plan(Output):
    next: str | None = Field(None, description="The server's own guidance")
    unresolved: list[UnresolvedName] | None = None
    notes: list[PlanNote]
    notes_left_out: int | None = None
    conflicts: list[Conflict]
    possible_conflicts: list[Conflict] | None = None
    maybe_same: list[Double] | None = None
    prerequisites: list[Prerequisite]
    effects: list[Effect]
    affected: list[Dependent]
    stopped_effects: list[Effect] | None = None
    other_links: list[NearbyRelation] | None = None
    not_followed: list[NearbyRelation] | None = None
    upcoming: list[NearbyRelation] | None = None
    nothing_recorded: list[Named] | None = None
    totals: PlanTotals
    next_cursor: str | None
    stopped_early: str | None = None
    note: str = CAVEAT


def plan_reply(read: Read, subjects: Sequence[str], disable: Sequence[str], cursor: str | None) -> Plan:
    known, unresolved = resolve_names(read, [*subjects, *disable])
    on, off = _stored_ids(known, subjects), _stored_ids(known, disable)
    graph = Graph(read.principal.visible)
    reach = Reach(graph, on, off)
    conflicts = find_conflicts(graph, reach.needed, reach.caused, set(off))
    around = Surroundings(read, reach, (one.contradicts for one in conflicts if one.contradicts))
    notes, note_counts = find_notes(read, reach)
    bare = {
        one.canonical_id: Named(id=one.canonical_id, name=one.name)
        for one in known.values()
        if one.canonical_id not in around.related_ids and not note_counts[one.canonical_id] and not around.stopped
    }
    sections: dict[str, Section[Any, Any]] = {
        "unresolved": Section(unresolved, partial(unresolved_views, read), UNRESOLVED_PER_PAGE),
        "notes": Section(notes, partial(note_views, read), NOTES_PER_PAGE),
        "conflicts": Section([one for one in conflicts if one.is_certain], partial(conflict_views, read)),
        "possible_conflicts": Section([one for one in conflicts if not one.is_certain], partial(conflict_views, read)),
        "maybe_same": Section(find_doubles(read, known, reach), list),
        "prerequisites": Section(workable_order(reach.needed), partial(prerequisite_views, read, graph, reach.needed)),
        "effects": Section(reach.caused.found(), partial(effect_views, read, graph, reach.caused)),
        "affected": Section(
            list(reach.affected), lambda ids: dependent_views(read, graph, reach.routes_to_affected(ids))
        ),
        "stopped_effects": Section(reach.stopped_effects, partial(effect_views, read, graph, reach.stopping)),
        "other_links": Section(around.other_links, nearby_views),
        "not_followed": Section(around.not_followed, nearby_views),
        "upcoming": Section(around.upcoming, nearby_views),
        "nothing_recorded": Section(list(bare.values()), list),
    }
    next_cursor = fill_page(list(sections.values()), cursor)
    listed = {name: one for name, one in sections.items() if one.found or Plan.model_fields[name].is_required()}
    totals = {name: len(section.found) for name, section in listed.items()} | {"notes": note_counts.total()}
    pages: dict[str, Any] = {name: section.page for name, section in listed.items()}
    plan = Plan(
        **pages,
        notes_left_out=max(note_counts.total() - sections["notes"].end, 0) or None,
        totals=PlanTotals(**totals),
        next_cursor=next_cursor,
        stopped_early=STOPPED if reach.stopped or around.stopped else None,
    )
    cut = [name for name, section in sections.items() if section.end < len(section.found)]
    plan.next = " ".join(_advice(plan, cut)) or None
    _mark_shown(read, plan)
    return plan


def _stored_ids(known: dict[str, Known], names: Sequence[str]) -> list[str]:
    return [known[name].canonical_id for name in names if name in known and known[name].is_stored]


def _mark_shown(read: Read, plan: Plan) -> None:
    read.show(note.id for note in plan.notes)
    read.show(double.merge_claim_id for double in plan.maybe_same or [] if double.merge_claim_id)
    for relations in (plan.other_links, plan.not_followed, plan.upcoming):
        read.show(relation.claim_id for relation in relations or [])


def _advice(plan: Plan, cut: list[str]) -> Iterator[str]:
    """Each way in which the answer could be mistaken for an all-clear."""
    totals = plan.totals
    if totals.unresolved:
        yield (
            f"Not checked: {count_of(totals.unresolved, 'name')} in unresolved. "
            "If one of the near_matches is meant, call again with its id."
        )
    if cut:
        yield f"This page is not the whole answer: pass next_cursor for the rest of {', '.join(cut)}."
    if plan.stopped_early:
        yield "The check is incomplete: see stopped_early."
    if totals.notes:
        yield "Read notes first."
    if any(note.superseded for note in plan.notes):
        yield "The facts that a note lists as superseded no longer hold: fetch its subject_id for the present."
    if any(note.older_notes for note in plan.notes):
        yield "Where a note counts older_notes, fetch its subject_id for them."
    if totals.conflicts:
        yield "Settle conflicts before going on."
    if totals.possible_conflicts:
        yield "Find out whether the other side of each of possible_conflicts is in use."
    if totals.affected:
        yield f"{count_of(totals.affected, 'subject')} in affected may break."
    if totals.stopped_effects:
        yield f"{count_of(totals.stopped_effects, 'effect')} in stopped_effects may stop."
    if totals.maybe_same:
        yield "What is recorded on the subjects in maybe_same was not checked: if one is the same thing, add its id."
    if totals.not_followed:
        yield "Judge not_followed yourself: what lies beyond those relations was not checked."
    if totals.upcoming:
        yield "The relations in upcoming do not hold yet, and were not followed."
    chains = (totals.prerequisites, totals.effects, totals.affected, totals.stopped_effects, totals.other_links)
    if not any((*chains, totals.conflicts, totals.possible_conflicts)):
        leads = (totals.notes, totals.maybe_same, totals.not_followed, totals.upcoming)
        yield NO_CHAINS if any(leads) else NOTHING_RECORDED
    elif totals.nothing_recorded:
        yield "The subjects in nothing_recorded have no relation or note, which does not make them safe to change."
