"""The relations around a plan that none of its chains shows."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import Q, QuerySet

from deliberation.models import Claim
from deliberation.queries import names_of
from deliberation.replies.parts import ChainLink
from deliberation.rule import Status
from evidence.causal.reach import Reach
from evidence.causal.reasons import reasons_for
from evidence.causal.walking import MAX_TRACED_LINKS
from evidence.models import CAUSES, CONTRADICTS, RELATION_KIND, REQUIRES, Subject
from evidence.queries import Link
from evidence.replies.chains import LinkWording
from testgraph.kernel.context import Read

LINK_COLUMNS = ("id", "about", "term", "predicate", "toward", "status", "author_id", "space_id")


class NearbyRelation(ChainLink):
    source: str
    source_id: str
    target: str
    target_id: str
    valid_from: str | None = None
    valid_until: str | None = None


class Nearby(NamedTuple):
    link: Link
    holds: bool
    valid_from: str
    valid_until: str


def relations_around(read: Read, subject_ids: Collection[str]) -> QuerySet[Claim]:
    """Those that hold or will hold, from or to the subjects."""
    ids = list(subject_ids)
    touching = Q(about__among=ids, kind=RELATION_KIND) | Q(toward__among=ids, kind=RELATION_KIND)
    standing = Q(holds=True) | Q(status=Status.UPCOMING)
    return Claim.objects.visible_to(read.principal).filter(touching, standing, leads=True)


class Surroundings:
    def __init__(self, read: Read, reach: Reach, in_conflicts: Iterable[Link]) -> None:
        claims = relations_around(read, reach.roles).order_by("id")[: MAX_TRACED_LINKS + 1]
        rows = claims.values_list(*LINK_COLUMNS, "holds", "valid_from", "valid_until")
        nearby = [Nearby(Link(*row[:-3]), *row[-3:]) for row in rows]
        nearby.sort(key=lambda one: min(reach.rank(one.link.source), reach.rank(one.link.target)))
        self.stopped = len(nearby) > MAX_TRACED_LINKS
        self.related_ids = {id for one in nearby for id in (one.link.source, one.link.target)}
        self.upcoming = [one for one in nearby if not one.holds]

        named = set(reach.named)
        shown = {step.link for walk in reach.walks for step in walk.reached.values()} | set(in_conflicts)
        followed = {link for walk in reach.walks for link in walk.links}
        unseen = [one for one in nearby if one.holds and one.link not in shown]
        self.not_followed = [one for one in unseen if one.link not in followed and _bears_on(one.link, named)]
        # A chain is one shortest path. A second path to the same subject matters if somebody explained it.
        spare = [one for one in unseen if one.link in followed]
        explained = reasons_for(one.link.claim_id for one in spare)
        self.other_links = [
            one for one in spare if one.link.claim_id in explained or {one.link.source, one.link.target} <= named
        ]


def _bears_on(link: Link, named: set[str]) -> bool:
    """Whether a relation that no walk took could still matter to the plan."""
    if link.relation == REQUIRES:  # what a dependent or a disabled subject needs is not at risk
        return False
    if link.relation in (CAUSES, CONTRADICTS):
        return link.source in named or link.target in named
    return True


def nearby_views(nearby: list[Nearby]) -> list[NearbyRelation]:
    """The caller marks as shown those that it has room for."""
    links = [one.link for one in nearby]
    names = names_of(Subject, (id for link in links for id in (link.source, link.target)))
    wording = LinkWording(links)
    return [
        NearbyRelation(
            **vars(wording.view(one.link)),
            source=names[one.link.source],
            source_id=one.link.source,
            target=names[one.link.target],
            target_id=one.link.target,
            valid_from=one.valid_from or None,
            valid_until=one.valid_until or None,
        )
        for one in nearby
    ]
