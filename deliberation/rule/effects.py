"""What follows from the verdicts: which claims are in force, and what erasure leaves of them."""

from collections.abc import Sequence

from deliberation.rule.terms import Judgement, Reason, Status, Verdict, strength


def holds(verdict: Verdict) -> bool:
    """Whether search, traversal and name resolution use the claim."""
    return verdict.counted and strength(verdict.status) >= strength(Status.DISPUTED)


def merge_holds(verdict: Verdict, *, held_before: bool, challenged: bool, in_personal_space: bool) -> bool:
    """Outside a personal space a merge waits for a second voice. Once in effect, mere dissent does not undo it."""
    if verdict.status == Status.RETIRED or not verdict.counted:
        return False
    if held_before or verdict.status == Status.VERIFIED:
        return True
    if challenged:
        return False
    return in_personal_space or strength(verdict.status) >= strength(Status.AGREED)


def erased(answer_ids: Sequence[str]) -> Judgement:
    verdict = Verdict(Status.RETIRED, Reason.ERASED, retired_as="withdrawn")
    return Judgement(Status.RETIRED, answer_ids[-1], dict.fromkeys(answer_ids, verdict))
