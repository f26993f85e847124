"""Walking relations, one database query for each frontier. Nothing is kept between calls."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from deliberation.models import Claim
from deliberation.rule import Status, strength
from evidence import queries
from evidence.models import FACT_KIND
from evidence.queries import Link
from taxonomy.fields import ACTIVE
from testgraph.kernel.spaces import nearest

MAX_LINKS = 50_000
MAX_TRACED_LINKS = 20_000
# Looked up for every link of a walk, so worked out once.
STRENGTH = {str(status): strength(status) for status in Status}


class Way(NamedTuple):
    relation: str | None
    forward: bool


class Step(NamedTuple):
    previous: str | None
    link: Link | None
    depth: int
    strength: int


class Route(NamedTuple):
    """From a start of a walk to the last of the subjects."""

    subject_ids: list[str]
    links: list[Link]


@dataclass
class Walk:
    reached: dict[str, Step]  # in order of depth, the starts first
    links: list[Link] = field(default_factory=list)
    stopped: str | None = None

    def found(self) -> list[str]:
        return [id for id, step in self.reached.items() if step.link]

    def route_to(self, subject_id: str) -> Route:
        subjects, links = [subject_id], []
        while (step := self.reached[subjects[-1]]).link and step.previous:
            subjects.append(step.previous)
            links.append(step.link)
        return Route(subjects[::-1], links[::-1])


@dataclass
class Graph:
    space_ids: Collection[str]
    min_status: str = Status.DISPUTED

    def admits(self, link: Link) -> bool:
        return STRENGTH[link.status] >= STRENGTH[self.min_status]

    def links(
        self, subject_ids: Iterable[str], relation: str | None, *, forward: bool, most: int = MAX_LINKS
    ) -> list[Link]:
        return sorted(queries.links(subject_ids, self.space_ids, relation, forward=forward, most=most))

    def walk(
        self,
        starts: Iterable[str],
        relation: str | None,
        *,
        forward: bool | None,
        depth: int | None = None,
        avoid: Collection[str] = (),
        most: int = MAX_LINKS,
    ) -> Walk:
        """Along one relation, or any. `forward=None` goes both ways."""
        ways = [Way(relation, outward) for outward in ((True, False) if forward is None else (forward,))]
        return self.walk_ways(starts, ways, depth=depth, avoid=avoid, most=most)

    def walk_ways(
        self,
        starts: Iterable[str],
        ways: Sequence[Way],
        *,
        depth: int | None = None,
        avoid: Collection[str] = (),
        most: int = MAX_LINKS,
    ) -> Walk:
        """Breadth first. Of the shortest paths, the one with the best weakest link."""
        walk = Walk(dict.fromkeys(starts, Step(None, None, 0, len(STRENGTH))))
        frontier = list(walk.reached)
        level = 0
        while frontier and not walk.stopped:
            level += 1
            fresh: dict[str, Step] = {}
            for relation, outward in ways:
                links = self.links(frontier, relation, forward=outward, most=most + 1)
                if len(links) > most:
                    walk.stopped = "size"
                most = max(most - len(links), 0)
                for link in links:
                    near, far = (link.source, link.target) if outward else (link.target, link.source)
                    if far in avoid or not self.admits(link):
                        continue
                    walk.links.append(link)
                    weakest = min(walk.reached[near].strength, STRENGTH[link.status])
                    if far not in walk.reached and (far not in fresh or weakest > fresh[far].strength):
                        fresh[far] = Step(near, link, level, weakest)
            if depth is not None and level > depth:
                walk.stopped = "depth" if fresh else None
                break
            walk.reached |= fresh
            frontier = list(fresh)
        return walk

    def active_among(self, subject_ids: Iterable[str]) -> dict[str, Claim]:
        """The claim by which each active subject is so. A private space's word goes before the commons'."""
        claims = defaultdict(list)
        facts = Claim.objects.filter(about__among=list(subject_ids), kind=FACT_KIND, predicate=ACTIVE, holds=True)
        for claim in facts.filter(space_id__within=self.space_ids).order_by("id"):
            claims[claim.about].append(claim)
        return {
            subject_id: claim
            for subject_id, group in claims.items()
            for claim in nearest(group)
            if json.loads(claim.content)["value"] is True
        }


def spread(starts: Iterable[str], links: Iterable[Link]) -> Walk:
    """A forward walk over links that are loaded already."""
    leaving = defaultdict(list)
    for link in links:
        leaving[link.source].append(link)
    walk = Walk(dict.fromkeys(starts, Step(None, None, 0, len(STRENGTH))))
    queue = list(walk.reached)
    for subject_id in queue:
        here = walk.reached[subject_id]
        for link in leaving[subject_id]:
            if link.target not in walk.reached:
                walk.reached[link.target] = Step(
                    subject_id, link, here.depth + 1, min(here.strength, STRENGTH[link.status])
                )
                queue.append(link.target)
    return walk
