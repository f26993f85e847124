"""What a write says about the claims that it made."""

from deliberation.claims.asserting import Taken
from deliberation.models import Claim, Question
from deliberation.replies.answers import ClaimOutcome, outcomes
from deliberation.rule import Status
from evidence.models import CLASSIFICATION_KIND
from evidence.subjects import Known
from testgraph.kernel.context import Write
from testgraph.kernel.spaces import nearest

UNCLASSIFIED = "unclassified"
NEAR_MATCH_ADVICE = (
    "A new subject was created, and near_matches look similar. If one is the same thing, join them with "
    "relate_subjects(same_as)."
)


class FactOutcome(ClaimOutcome):
    field: str
    outdates: list[str] | None = None


def classification_status(write: Write, subject: Known) -> str:
    questions = Question.objects.filter(about=subject.canonical_id, kind=CLASSIFICATION_KIND).usable_in(write.space.id)
    found = questions.exclude(status=Status.RETIRED).values_list("space_id", "status", named=True)
    closest = nearest(found, write.space.id)
    return closest[0].status if closest else UNCLASSIFIED


def fact_outcomes(write: Write, taken: list[Taken]) -> list[FactOutcome]:
    lines = {
        one.claim.id: FactOutcome(**vars(line), field=one.claim.predicate)
        for one, line in zip(taken, outcomes(write, taken), strict=True)
    }
    if keys := [one.case.question.key for one in taken if one.claim.period]:
        earlier = Claim.objects.filter(question__key__among=keys, successor_id__within=lines, retired_as="outdated")
        for claim_id, successor_id in earlier.values_list("id", "successor_id"):
            successor = lines[successor_id]
            successor.outdates = [*(successor.outdates or ()), claim_id]
    return list(lines.values())
