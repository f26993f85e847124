"""How often each model and connection has turned out right, in the spaces where this person rules."""

import secrets
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from accounts.authors import Author, authors_of
from deliberation.models import ERASED_KIND, Claim, Question, Resolution, Stance
from deliberation.rule import Outcome, Status
from testgraph.kernel.context import Read
from testgraph.kernel.operation import operation
from testgraph.kernel.schema import NoInput, Output, OutputWithNulls

MOST_ROWS = 40


class Tally(OutputWithNulls):
    claims: int
    confirmed: int
    overturned: int
    right: int
    ruled: int
    share_right: float | None


class ModelTally(Tally):
    source_model: str


class ConnectionTally(Tally):
    author_id: str
    author: Author
    space_id: str
    space: str


class SpotChecks(OutputWithNulls):
    ruled: int
    right: int
    precision: float | None


class TrackRecord(Output):
    models: list[ModelTally]
    connections: list[ConnectionTally]
    spot_checks: SpotChecks


class Drawn(Output):
    claim_id: str | None


@operation("Show the track record", audience="person")
def track_record(read: Read, args: NoInput) -> TrackRecord:
    """Each claim that a voice ever agreed with counts once, so changing an answer does not hide a wrong one."""
    spaces = list(read.principal.rules_in)
    stances = Stance.objects.filter(space_id__in=spaces, position="agree").exclude(author__kind="person")
    stances = stances.exclude(claim__kind=ERASED_KIND)
    connections = _tallies(stances, "author_id", "space_id")
    authors = authors_of(row["author_id"] for row in connections)
    checks = Resolution.objects.filter(space_id__in=spaces, spot_check_of__gt="")
    spot = checks.aggregate(ruled=Count("id"), right=Count("id", filter=Q(outcome=Outcome.ACCEPT_ONE)))
    return TrackRecord(
        models=[ModelTally(**row) for row in _tallies(stances, "source_model")],
        connections=[
            ConnectionTally(**row, author=authors[row["author_id"]], space=read.space_name(row["space_id"]))
            for row in connections
        ],
        spot_checks=SpotChecks(**spot, precision=_share_right(spot)),
    )


@operation("Draw a confirmed claim at random", audience="person")
def draw_spot_check(read: Read, args: NoInput) -> Drawn:
    confirmed = Question.objects.filter(space_id__in=list(read.principal.rules_in), status=Status.CONFIRMED)
    if not (count := confirmed.count()):
        return Drawn(claim_id=None)
    question_id = confirmed.order_by("space", "kind", "id").values_list("id", flat=True)[secrets.randbelow(count)]
    return Drawn(claim_id=Claim.objects.get(question_id=question_id, leads=True).id)


def _tallies(stances: QuerySet[Stance], *by: str) -> list[dict[str, Any]]:
    def claims(condition: Q | None = None) -> Count:
        return Count("claim_id", distinct=True, filter=condition)

    overturned = Q(claim__retired_as="overturned")
    right = Q(claim__status=Status.VERIFIED)
    by_person = Q(Exists(Resolution.objects.filter(id=OuterRef("claim__resolution_id"), by_person=True)))
    rows = stances.values(*by).annotate(
        claims=claims(),
        confirmed=claims(Q(claim__status=Status.CONFIRMED)),
        overturned=claims(overturned),
        right=claims(right),
        ruled=claims(right | (by_person & (overturned | Q(claim__status=Status.OUTVOTED)))),
    )
    return [row | {"share_right": _share_right(row)} for row in rows.order_by("-claims", *by)[:MOST_ROWS]]


def _share_right(counts: dict[str, int]) -> float | None:
    return counts["right"] / counts["ruled"] if counts["ruled"] else None
