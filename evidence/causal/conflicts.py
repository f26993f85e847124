"""Where a plan works against itself, or against what is active."""

from typing import Literal, NamedTuple, get_args

from accounts.authors import authors_of
from deliberation.models import Claim
from deliberation.replies.parts import Chain
from evidence.causal.contradictions import contradicting, holding
from evidence.causal.walking import Graph, Route, Walk
from evidence.queries import Link
from evidence.replies.chains import LinkWording, chain_views
from testgraph.kernel.context import Read
from testgraph.kernel.schema import Output

ConflictKind = Literal["needed_but_disabled", "inside_plan", "with_active"]
PossibleKind = Literal["not_marked_active", "through_effect"]


class ActiveClaim(Output):
    claim_id: str
    status: str
    claimed_by: str


class Conflict(Output):
    kind: ConflictKind | PossibleKind
    between: list[str]
    chains: list[Chain]
    # Of the claim that the two contradict
    claim_id: str | None = None
    status: str | None = None
    claimed_by: str | None = None
    reason: str | None = None
    reason_by: str | None = None
    objection: str | None = None
    objection_by: str | None = None
    more_reasons: int | None = None

    active: ActiveClaim | None = None


class FoundConflict(NamedTuple):
    kind: ConflictKind | PossibleKind
    ours: Route
    other: Route
    contradicts: Link | None = None
    active: Claim | None = None

    @property
    def is_certain(self) -> bool:
        return self.kind in get_args(ConflictKind)


def find_conflicts(graph: Graph, needed: Walk, caused: Walk, off: set[str]) -> list[FoundConflict]:
    """Certain and possible ones, grouped by kind."""
    found = [
        FoundConflict("needed_but_disabled", needed.route_to(id), Route([id], [])) for id in needed.reached if id in off
    ]
    links = contradicting(graph, needed.reached.keys() | caused.reached.keys())
    held, active = holding(graph, {id for link in links for id in (link.source, link.target)}, off)
    for link in links:
        walk = needed if link.source in needed.reached or link.target in needed.reached else caused
        ours, other = (link.source, link.target) if link.source in walk.reached else (link.target, link.source)
        route = walk.route_to(ours)
        if other in needed.reached:
            found.append(FoundConflict("inside_plan", route, needed.route_to(other), link))
        elif other in held.reached:
            theirs = held.route_to(other)
            kind: ConflictKind | PossibleKind = "with_active" if walk is needed else "through_effect"
            found.append(FoundConflict(kind, route, theirs, link, active[theirs.subject_ids[0]]))
        elif other in caused.reached:
            found.append(FoundConflict("through_effect", route, caused.route_to(other), link))
        elif other not in off:
            kind = "not_marked_active" if walk is needed else "through_effect"
            found.append(FoundConflict(kind, route, Route([other], []), link))
    kinds = list(dict.fromkeys(conflict.kind for conflict in found))
    return sorted(found, key=lambda conflict: kinds.index(conflict.kind))


def conflict_views(read: Read, conflicts: list[FoundConflict]) -> list[Conflict]:
    chains = chain_views(read, [route for conflict in conflicts for route in (conflict.ours, conflict.other)])
    wording = LinkWording([conflict.contradicts for conflict in conflicts if conflict.contradicts])
    authors = authors_of(conflict.active.author_id for conflict in conflicts if conflict.active)
    views = []
    for conflict, ours, other in zip(conflicts, chains[::2], chains[1::2], strict=True):
        claimed = {}
        if link := conflict.contradicts:
            read.show([link.claim_id])
            claimed = wording.view(link).model_dump(exclude={"relation", "reversed"})
        view = Conflict(kind=conflict.kind, between=[ours.name, other.name], chains=[ours, other], **claimed)
        if claim := conflict.active:
            read.show([claim.id])
            view.active = ActiveClaim(claim_id=claim.id, status=claim.status, claimed_by=authors[claim.author_id].label)
        views.append(view)
    return views
