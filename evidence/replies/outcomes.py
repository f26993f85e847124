"""What a write says about the claims that it made."""

from collections.abc import Sequence

from deliberation.claims.batch import Taken
from deliberation.models import Claim, Question
from deliberation.replies.answers import ClaimOutcome, newest_first, outcomes, word
from deliberation.rule import Dating, Status
from evidence.known import Known
from evidence.models import CLASSIFICATION_KIND
from testgraph.kernel.context import Write
from testgraph.kernel.schema import Output, UserJson
from testgraph.kernel.spaces import nearest

UNCLASSIFIED = "unclassified"
MOST_VALUES = 8
NEAR_MATCH_ADVICE = "If one of near_matches is the same thing, join them with relate_subjects(same_as)."


class Value(Output):
    claim_id: str
    value: UserJson
    date: str | None = None
    status: str


class FactOutcome(ClaimOutcome):
    field: str
    holding: list[Value] | None = None  # newest first, if the fact has other values than this one
    no_longer_holds: list[Value] | None = None  # through this call
    outdates: list[str] | None = None


def classification_status(write: Write, subject: Known) -> str:
    questions = Question.objects.filter(about=subject.canonical_id, kind=CLASSIFICATION_KIND).usable_in(write.space.id)
    found = questions.exclude(status=Status.RETIRED).values_list("space_id", "status", named=True)
    closest = nearest(found, write.space.id)
    return closest[0].status if closest else UNCLASSIFIED


def fact_outcomes(write: Write, taken: Sequence[Taken], other_values: Sequence[Claim] = ()) -> list[FactOutcome]:
    """`other_values` are those of the same fields that have questions of their own, and that the call spoke of."""
    lines = {}
    for one, outcome in zip(taken, outcomes(write, taken), strict=True):
        claim, claims = one.claim, one.case.claims
        line = lines[claim.id] = FactOutcome(**vars(outcome), field=claim.predicate)
        holding = [other for other in claims if other.holds and other.group_id == other.id]
        if any(other.id != claim.group_id for other in holding):
            line.holding = _values(write, holding)
        ended = [other for other in claims if other.id in one.held_before and not other.holds and other is not claim]
        ended += [other for other in other_values if other.term == claim.term and not other.holds]
        line.no_longer_holds = _values(write, ended) or None
        outdated = [other for other in claims if other.retired_as == "outdated" and other.successor_id == claim.id]
        line.outdates = [other.id for other in outdated[-MOST_VALUES:]] or None
    return list(lines.values())


def fact_advice(taken: Sequence[Taken], lines: Sequence[FactOutcome], dating: Dating) -> str | None:
    notes = []
    holding = {one.claim.id for one in taken if one.claim.holds}
    if not dating.earlier and not dating.valid_until and any(one.holding and one.claim_id in holding for one in lines):
        notes.append(
            "A fact now has several values, and all hold. If yours replaces the others, repeat this call with "
            'earlier="ended", or earlier="wrong" if they were never true. To end just one, give it to enrich_subject '
            "with valid_until."
        )
    if not dating.earlier and dating.valid_from and any(one.no_longer_holds for one in lines):
        notes.append(
            'valid_from ended what no_longer_holds lists. If that is still true, repeat with earlier="still_holds".'
        )
    says_it_changed = dating.earlier == "ended" or (dating.valid_from and not dating.earlier)
    if says_it_changed and any(one.claim.status == Status.DISPUTED and not one.stance.backed for one in taken):
        notes.append("Another voice's value ends only with evidence: cite an experience that reports the change.")
    return " ".join(notes) or None


def parentless_place_advice(place_id: str) -> str:
    return (
        "The place is new and has no parent, so related_to on a larger place will miss it. If it is in a city: "
        f'relate_subjects, source "{place_id}", relation "part_of".'
    )


def _values(write: Write, claims: Sequence[Claim]) -> list[Value]:
    shown = newest_first(claims)[:MOST_VALUES]
    wordings = word(write, shown) if shown else {}
    return [
        Value(claim_id=one.id, value=wordings[one.id].fields.value, date=one.date or None, status=one.status)
        for one in shown
    ]
