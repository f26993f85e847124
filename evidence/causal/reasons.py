"""What the voices gave as their reasons for and against relations."""

from collections import defaultdict
from collections.abc import Iterable

from accounts.counting import by_uncounted_author
from deliberation.models import Claim, Stance


def reasons_for(claim_ids: Iterable[str]) -> dict[str, list[Stance]]:
    """For each claim that has any, the standing stances with a reason, newest first, in any of its spellings."""
    wanted = set(claim_ids)
    if not wanted:
        return {}
    question_of = dict(Claim.objects.filter(id__among=wanted).values_list("id", "question_id"))
    stances = Stance.objects.filter(question__id__among=set(question_of.values()))
    standing = stances.filter(live=True, muted=False, undone=False, grounded=True).exclude(reason="")
    heard = standing.exclude(position=Stance.Position.WITHDRAW).exclude(by_uncounted_author())
    by_question = defaultdict(list)
    for stance in heard.order_by("-created_at", "-id"):
        by_question[stance.question_id].append(stance)
    return {id: by_question[question_id] for id, question_id in question_of.items() if question_id in by_question}
