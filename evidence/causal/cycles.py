"""Subjects that require each other, as the write that closes the circle reports them."""

from collections.abc import Sequence
from itertools import pairwise

import networkx as nx

from deliberation.models import Claim
from deliberation.queries import canonical_ids, names_of
from evidence.causal.walking import MAX_TRACED_LINKS, Graph
from evidence.models import MERGE_KIND, RELATION_KIND, REQUIRES, Subject
from testgraph.kernel.context import Write
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.schema import Named, Output

MAX_CYCLES = 5
MAX_NAMED = 20
CYCLE_ADVICE = (
    "This closes a requires cycle: see cycles. None of its subjects can come first. If a link is the wrong way round, "
    "withdraw or dispute it with take_stance."
)


class Cycle(Output):
    """Each subject requires the next, by the claim in the same place, and the last requires the first."""

    subjects: list[Named]
    claim_ids: list[str]
    length: int


def cycles_closed(write: Write, claims: Sequence[Claim]) -> list[Cycle]:
    """One for each tangle that these requirements or merges are part of."""
    holding = [claim for claim in claims if claim.holds]
    required = [claim for claim in holding if claim.kind == RELATION_KIND and claim.term == REQUIRES]
    merges = [claim for claim in holding if claim.kind == MERGE_KIND]
    if not required and not merges:
        return []
    # A merge in the same write may have moved the ends.
    now = canonical_ids(Subject, (id for claim in (*required, *merges) for id in (claim.about, claim.toward)))
    pairs = [(now[claim.about], now[claim.toward]) for claim in required]
    merged = [now[claim.about] for claim in merges]
    starts = [*merged, *(id for pair in pairs for id in pair)]
    walk = Graph({write.space.id, COMMONS_ID}).walk(starts, REQUIRES, forward=True, most=MAX_TRACED_LINKS)
    claim_of = {(link.source, link.target): link.claim_id for link in walk.links}
    pairs += [(source, target) for source, target in claim_of if source in merged]
    paths = _circles(list(claim_of), [pair for pair in pairs if pair in claim_of])
    if not paths:
        return []
    names = names_of(Subject, (id for path in paths for id in path[:MAX_NAMED]))
    cycles = [
        Cycle(
            subjects=[Named(id=id, name=names[id]) for id in path[:-1][:MAX_NAMED]],
            claim_ids=[claim_of[pair] for pair in pairwise(path)][:MAX_NAMED],
            length=len(path) - 1,
        )
        for path in paths
    ]
    write.show(id for cycle in cycles for id in cycle.claim_ids)
    return cycles


def _circles(edges: list[tuple[str, str]], through: list[tuple[str, str]]) -> list[list[str]]:
    """Shortest paths that begin with one of `through` and end where they began."""
    graph = nx.DiGraph(edges)
    tangle_of = {id: number for number, ids in enumerate(nx.strongly_connected_components(graph)) for id in ids}
    paths: dict[int, list[str]] = {}
    for source, target in through:
        tangle = tangle_of[source]
        if tangle == tangle_of[target] and tangle not in paths and len(paths) < MAX_CYCLES:
            paths[tangle] = [source, *nx.shortest_path(graph, target, source)]
    return list(paths.values())
