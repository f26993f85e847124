"""Where a plan works against itself, or against what is active."""

from typing import Literal, NamedTuple

from accounts.authors import authors_of
from deliberation.models import Claim
from deliberation.replies.parts import Chain
from evidence.causal.contradictions import contradicting, holding
from evidence.causal.walking import Graph, Route, Walk
from evidence.queries import Link
from evidence.replies.chains import chain_views
from testgraph.kernel.context import Read
from testgraph.kernel.schema import Output

ConflictKind = Literal["needed_but_disabled", "inside_plan", "with_active"]


class ActiveClaim(Output):
    claim_id: str
    status: str
    claimed_by: str


class Conflict(Output):
    kind: ConflictKind
    between: list[str]
    chains: list[Chain]
    # Of the claim that the two contradict
    claim_id: str | None = None
    status: str | None = None
    claimed_by: str | None = None

    active: ActiveClaim | None = None


class FoundConflict(NamedTuple):
    kind: ConflictKind
    ours: Route
    other: Route
    contradicts: Link | None = None
    active: Claim | None = None


def find_conflicts(graph: Graph, needed: Walk, off: set[str]) -> list[FoundConflict]:
    """Grouped by kind."""
    found = [
        FoundConflict("needed_but_disabled", needed.route_to(id), Route([id], [])) for id in needed.reached if id in off
    ]
    links = contradicting(graph, needed.reached)
    held, active = holding(graph, {id for link in links for id in (link.source, link.target)}, off)
    for link in links:
        ours, other = (link.source, link.target) if link.source in needed.reached else (link.target, link.source)
        if other in needed.reached:
            found.append(FoundConflict("inside_plan", needed.route_to(ours), needed.route_to(other), link))
        elif other in held.reached:
            route = held.route_to(other)
            found.append(FoundConflict("with_active", needed.route_to(ours), route, link, active[route.subject_ids[0]]))
    kinds = list(dict.fromkeys(conflict.kind for conflict in found))
    return sorted(found, key=lambda conflict: kinds.index(conflict.kind))


def conflict_views(read: Read, conflicts: list[FoundConflict]) -> list[Conflict]:
    if not conflicts:
        return []
    chains = chain_views(read, [route for conflict in conflicts for route in (conflict.ours, conflict.other)])
    authors = authors_of(claim.author_id for one in conflicts for claim in (one.contradicts, one.active) if claim)
    views = []
    for conflict, ours, other in zip(conflicts, chains[::2], chains[1::2], strict=True):
        view = Conflict(kind=conflict.kind, between=[ours.name, other.name], chains=[ours, other])
        if link := conflict.contradicts:
            read.show([link.claim_id])
            view.claim_id = link.claim_id
            view.status = link.status
            view.claimed_by = authors[link.author_id].label
        if claim := conflict.active:
            read.show([claim.id])
            view.active = ActiveClaim(claim_id=claim.id, status=claim.status, claimed_by=authors[claim.author_id].label)
        views.append(view)
    return views
