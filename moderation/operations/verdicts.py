"""What each verdict would change, worked out by the rule itself before anything is written."""

from accounts.authors import authors_of
from deliberation.claims.cases import Case, contested
from deliberation.claims.merging import SAME_AS
from deliberation.debate.resolutions import foresee
from deliberation.debate.threads import Thread
from deliberation.models import Claim, Deliberation, Stance
from deliberation.replies.answers import MAX_ANSWERS, word
from deliberation.replies.parts import Side
from deliberation.rule import Earlier, Outcome, Status, Verdict
from evidence.models import CLASSIFICATION_KIND, MERGE_KIND
from moderation.operations.rulings import NEED_EVIDENCE
from testgraph.kernel.context import Read
from testgraph.kernel.moments import short
from testgraph.kernel.operation import operation
from testgraph.kernel.schema import Id, Input, Output
from testgraph.kernel.text import shorten

MOST_CHALLENGES = 5


class Choice(Output):
    value: str
    label: str
    effects: list[str]


class CaseRef(Input):
    id: Id


class Verdicts(Output):
    choices: list[Choice]
    challenges: list[str]  # what is claimed against a ruling, in plain words


@operation("Preview the verdicts on a case", audience="person")
def preview_verdicts(read: Read, args: CaseRef) -> Verdicts:
    thread = Thread(read, read.get(Deliberation, args.id))
    is_open = thread.deliberation.closed_at is None
    if thread.deliberation.contradiction_id:
        choices = _on_contradiction(thread.sides) if is_open else []
    elif thread.case:
        choices = _on_question(read, thread.case) if thread.case.claims else []
    else:
        choices = [_choice(Outcome.TEXT, [], "Answer it", ["Your reason is recorded as the answer."])]
    if is_open:
        asks = "Nothing changes. The case stays open, and the AIs see your request."
        choices.append(_choice(NEED_EVIDENCE, [], "Need more evidence", [asks]))
    case = thread.case
    challenges = _challenges(read, case) if is_open and case and case.question.challenged else []
    return Verdicts(choices=choices, challenges=challenges)


def _challenges(read: Read, case: Case) -> list[str]:
    names = _names(read, contested(case) if case.per_value else case.claims)
    ruled_at = max((made.created_at for made in case.resolutions.values() if made.by_person), default=None)
    verified = {claim.id for claim in case.claims if claim.status == Status.VERIFIED}
    stances = []
    for stance in case.live_stances:
        is_new = ruled_at is None or stance.created_at > ruled_at
        only_agrees = stance.claim_id in verified and stance.position == Stance.Position.AGREE
        if is_new and stance.counted and stance.claim_id in names and (stance.valid_until or not only_agrees):
            stances.append(stance)
    stances = stances[-MOST_CHALLENGES:]
    authors = authors_of(stance.author_id for stance in stances)
    sentences = [f"{name} is verified by a ruling." for id, name in names.items() if id in verified]
    sentences += [f"{authors[one.author_id].label} says that {_claimed(one, names[one.claim_id])}." for one in stances]
    if any(stance.challenges for stance in stances):
        sentences.append("That would displace a verified type, so nothing is merged unless you accept it.")
    return sentences


def _claimed(stance: Stance, name: str) -> str:
    if stance.position != Stance.Position.AGREE:
        return f"{name} is wrong"
    period = _period(stance.valid_from, stance.valid_until)
    claimed = f"{name} holds{period}" if period else f"{name} is right"
    if stance.earlier == Earlier.ENDED:
        return f"{claimed}, and that the earlier value has ended"
    return f"{claimed}, and that the earlier value was wrong" if stance.earlier == Earlier.WRONG else claimed


def _period(valid_from: str, valid_until: str) -> str:
    start = f" from {short(valid_from)}" if valid_from else ""
    return f"{start} until {short(valid_until)}" if valid_until else start


def _names(read: Read, claims: list[Claim]) -> dict[str, str]:
    """Each in quotation marks, which a relation's wording has already."""
    names = {}
    for id, wording in word(read, claims).items():
        names[id] = shorten(wording.answer, 120) if wording.fields.source else f"“{shorten(wording.answer, 60)}”"
    return names


def _effect(case: Case, claim: Claim, name: str, after: Verdict) -> str | None:
    """In a challenge, what stays as it is needs saying too."""
    period = _period(after.dates.valid_from, after.dates.valid_until)
    if after.status == claim.status:
        if claim.status == Status.RETIRED or not case.question.challenged:
            return None
        return f"{name} stays {after.status}{period}."
    if after.retired_as == "overturned" and case.per_value:
        return f"{name} becomes overturned: it never held."
    if after.retired_as and period:
        return f"{name} becomes {after.retired_as}: it held{period}."
    return f"{name} becomes {after.retired_as or after.status}{period}."


def _choice(verdict: str, accept: list[str], label: str, effects: list[str]) -> Choice:
    return Choice(value=" ".join([verdict, *accept]), label=label, effects=effects)


def _on_question(read: Read, case: Case) -> list[Choice]:
    at_issue = contested(case)
    shown = at_issue if case.per_value and case.question.is_open else case.claims
    claims = sorted(shown, key=lambda claim: (claim.status == Status.RETIRED, not claim.leads))[:MAX_ANSWERS]
    names = _names(read, claims)

    def choice(outcome: Outcome, accept: list[str], label: str, *more: str) -> Choice:
        after = foresee(case, outcome, accept).verdicts
        effects = list(filter(None, (_effect(case, claim, names[claim.id], after[claim.id]) for claim in claims)))
        return _choice(outcome, accept, label, [*effects[:4], *more] or ["No status changes."])

    if case.question.challenged and case.question.predicate == SAME_AS and len(claims) == 1:
        merged = ["They become one, and both names keep working."]
        if case.question.kind == MERGE_KIND:
            merged.append("If both have a verified type, the newer ruling stands, and you are asked about the other.")
        return [
            choice(Outcome.ACCEPT_ONE, [claims[0].id], "Merge them", *merged),
            choice(Outcome.REJECT_ALL, [], "Keep them apart", "Each keeps its own type."),
        ]
    if case.per_value and case.question.challenged and [claim.status for claim in claims] == [Status.VERIFIED]:
        return [
            choice(Outcome.ACCEPT_ONE, [claims[0].id], "It still holds", "The challenge is set aside."),
            choice(Outcome.CHANGED_OVER_TIME, [], "It has ended"),
            choice(Outcome.REJECT_ALL, [], "It was never right"),
        ]

    choices = [choice(Outcome.ACCEPT_ONE, [claim.id], f"Accept {names[claim.id]}") for claim in claims]
    standing = [claim.id for claim in claims if claim in at_issue]
    several = standing if len(standing) > 1 else list(names)
    if len(several) > 1:
        merges = []
        if case.question.kind == CLASSIFICATION_KIND:
            merges.append("The types are merged, and both names keep working.")
        choices.append(choice(Outcome.SAME_MEANING, several, "Same meaning: they are names for one thing", *merges))
        choices.append(choice(Outcome.KEEP_BOTH, several, "Keep both: each is right"))
        choices += [
            choice(Outcome.CHANGED_OVER_TIME, [id], f"It changed over time, and is now {names[id]}") for id in several
        ]
    elif case.per_value and case.question.challenged:
        choices.append(choice(Outcome.CHANGED_OVER_TIME, [], "It has ended"))
    return [*choices, choice(Outcome.REJECT_ALL, [], "Reject all" if len(claims) > 1 else "Reject it")]


def _on_contradiction(sides: list[Side]) -> list[Choice]:
    if len(sides) < 2:
        return []
    one, other = sides
    one_name, other_name = (f"“{shorten(side.name, 60)}”" for side in sides)
    off = "{} is switched off, with whatever active thing requires it."
    return [
        _choice(Outcome.ACCEPT_ONE, [one.id], f"Accept {one_name}", [off.format(other_name)]),
        _choice(Outcome.ACCEPT_ONE, [other.id], f"Accept {other_name}", [off.format(one_name)]),
        _choice(Outcome.KEEP_BOTH, [], "Keep both", ["The claim that they contradict each other is overturned."]),
        _choice(Outcome.REJECT_ALL, [], "Reject all", [off.format("Each")]),
    ]
