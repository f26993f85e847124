"""What follows from the verdicts: which claims are in force, and what erasure and a later period do to them."""

from collections.abc import Sequence

from deliberation.rule.terms import Judgement, Reason, Status, Verdict, strength


def holds(verdict: Verdict) -> bool:
    """Whether search, traversal and name resolution use the claim."""
    return verdict.counted and strength(verdict.status) >= strength(Status.DISPUTED)


def merge_holds(verdict: Verdict, *, held_before: bool, in_personal_space: bool) -> bool:
    """Outside a personal space a merge waits for a second voice. Once in effect, mere dissent does not undo it."""
    if verdict.status == Status.RETIRED or not verdict.counted:
        return False
    return held_before or in_personal_space or strength(verdict.status) >= strength(Status.AGREED)


def erased(answer_ids: Sequence[str]) -> Judgement:
    verdict = Verdict(Status.RETIRED, Reason.ERASED, retired_as="withdrawn")
    return Judgement(Status.RETIRED, answer_ids[-1], dict.fromkeys(answer_ids, verdict))


def across_periods(newest_first: Sequence[Judgement]) -> list[Judgement]:
    """Once a later period has an answer, those of the earlier ones are outdated."""
    judgements, successor_id = [], None
    for judgement in newest_first:
        judgements.append(_outdated(judgement, successor_id) if successor_id else judgement)
        headline = judgement.verdicts[judgement.headline_id]
        if headline.counted and headline.status != Status.RETIRED:
            successor_id = judgement.headline_id
    return judgements


def _outdated(judgement: Judgement, successor_id: str) -> Judgement:
    outdated = Verdict(Status.RETIRED, Reason.REPLACED, retired_as="outdated", successor_id=successor_id)
    verdicts = {
        id: verdict if verdict.status == Status.RETIRED else outdated for id, verdict in judgement.verdicts.items()
    }
    return Judgement(Status.RETIRED, judgement.headline_id, verdicts)
