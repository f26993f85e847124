"""Walking relations, one database query for each frontier. Nothing is kept between calls."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from accounts.authors import authors_of
from deliberation.claims.merging import names_of
from deliberation.models import Claim
from deliberation.rule import WEAKEST_FIRST, Status
from evidence.models import FACT_KIND, RELATION_KIND, Subject
from taxonomy.fields import ACTIVE
from testgraph.kernel import sql
from testgraph.kernel.context import Read
from testgraph.kernel.principal import COMMONS_ID

MAX_LINKS = 50_000
MAX_SHOWN_CHAIN = 20
STRENGTH = {str(status): strength for strength, status in enumerate(WEAKEST_FIRST)}
# The empty concatenation keeps the planners off the indexes that begin with the space.
_LINKS = f"""
    SELECT id, about, predicate, toward, status, author_id, space_id FROM deliberation_claim
    WHERE {{}} {{}} AND kind = '{RELATION_KIND}' AND holds AND leads AND space_id || '' {{}} {{}} LIMIT %s
"""


class Link(NamedTuple):
    claim_id: str
    source: str
    relation: str
    target: str
    status: str
    author_id: str
    space_id: str


class Step(NamedTuple):
    previous: str | None
    link: Link | None
    depth: int
    strength: int


@dataclass
class Walk:
    reached: dict[str, Step]  # in order of depth, the starts first
    links: list[Link] = field(default_factory=list)
    stopped: str | None = None

    def found(self) -> list[str]:
        return [id for id, step in self.reached.items() if step.link]

    def chain(self, subject_id: str) -> tuple[list[str], list[Link]]:
        """The subjects and links from a start to this one."""
        subjects, links = [subject_id], []
        while (step := self.reached[subjects[-1]]).link and step.previous:
            subjects.append(step.previous)
            links.append(step.link)
        return subjects[::-1], links[::-1]


@dataclass
class Graph:
    space_ids: Collection[str]
    min_status: str = Status.DISPUTED

    def admits(self, link: Link) -> bool:
        return STRENGTH[link.status] >= STRENGTH[self.min_status]

    def links(
        self, subject_ids: Iterable[str], relation: str | None, *, forward: bool, most: int = MAX_LINKS
    ) -> list[Link]:
        (id_test, ids), (space_test, spaces) = sql.among(subject_ids), sql.among(self.space_ids)
        statement = _LINKS.format(
            "about" if forward else "toward", id_test, space_test, "AND predicate = %s" if relation else ""
        )
        return sorted(map(Link._make, sql.select(statement, [ids, spaces, *([relation] if relation else []), most])))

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
        """Breadth first; `forward=None` goes both ways. Of the shortest paths, the one with the best weakest link."""
        walk = Walk(dict.fromkeys(starts, Step(None, None, 0, len(STRENGTH))))
        frontier, level = list(walk.reached), 0
        while frontier and not walk.stopped:
            level += 1
            fresh: dict[str, Step] = {}
            for outward in (True, False) if forward is None else (forward,):
                links = self.links(frontier, relation, forward=outward, most=most + 1)
                if len(links) > most:
                    walk.stopped = "size"
                most = max(most - len(links), 0)
                for link in links:
                    near, far = (link.source, link.target) if outward else (link.target, link.source)
                    if far in avoid or not self.admits(link):
                        continue
                    walk.links.append(link)
                    strength = min(walk.reached[near].strength, STRENGTH[link.status])
                    if far not in walk.reached and (far not in fresh or strength > fresh[far].strength):
                        fresh[far] = Step(near, link, level, strength)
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
            for claim in [one for one in group if one.space_id != COMMONS_ID] or group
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


def chain_views(read: Read, chains: list[tuple[list[str], list[Link]]]) -> list[dict[str, Any]]:
    """Each chain's end, the path to it, who claimed each link, and the weakest."""
    names = names_of(Subject, (id for subjects, _ in chains for id in subjects[-MAX_SHOWN_CHAIN - 1 :]))
    authors = authors_of(link.author_id for _, links in chains for link in links[-MAX_SHOWN_CHAIN:])
    views = []
    for subjects, links in chains:
        weakest = min(links, key=lambda link: STRENGTH[link.status], default=None)
        view: dict[str, Any] = {"id": subjects[-1], "name": names[subjects[-1]], "depth": len(links)}
        view["path"] = [names[id] for id in subjects[-MAX_SHOWN_CHAIN - 1 :]]
        view["links"] = [
            {"claim_id": link.claim_id, "relation": link.relation, "status": link.status}
            | {"claimed_by": authors[link.author_id].label}
            | ({"reversed": True} if link.target != far else {})
            for link, far in zip(links[-MAX_SHOWN_CHAIN:], subjects[1:][-MAX_SHOWN_CHAIN:], strict=True)
        ]
        read.show(link["claim_id"] for link in view["links"])
        if weakest:
            read.show([weakest.claim_id])
            view |= {"weakest_status": weakest.status, "weakest_claim_id": weakest.claim_id}
        views.append(view)
    return views
