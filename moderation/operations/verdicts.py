"""What each verdict would change, worked out by the rule itself before anything is written."""

from deliberation.claims.cases import Case, contested
from deliberation.debate.resolutions import foresee
from deliberation.debate.threads import Thread
from deliberation.models import Deliberation
from deliberation.replies.answers import MAX_ANSWERS, word
from deliberation.replies.parts import Side
from deliberation.rule import Outcome, Status
from evidence.models import CLASSIFICATION_KIND
from moderation.operations.rulings import NEED_EVIDENCE
from testgraph.kernel.context import Read
from testgraph.kernel.operation import operation
from testgraph.kernel.schema import Id, Input, Output
from testgraph.kernel.text import shorten


class Choice(Output):
    value: str
    label: str
    effects: list[str]


class CaseRef(Input):
    id: Id


class Verdicts(Output):
    choices: list[Choice]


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
    return Verdicts(choices=choices)


def _choice(verdict: str, accept: list[str], label: str, effects: list[str]) -> Choice:
    return Choice(value=" ".join([verdict, *accept]), label=label, effects=effects)


def _on_question(read: Read, case: Case) -> list[Choice]:
    at_issue = contested(case)
    shown = at_issue if case.per_value and case.question.is_open else case.claims
    claims = sorted(shown, key=lambda claim: (claim.status == Status.RETIRED, not claim.leads))[:MAX_ANSWERS]
    names = {id: f"“{shorten(wording.answer, 60)}”" for id, wording in word(read, claims).items()}

    def choice(outcome: Outcome, accept: list[str], label: str, *more: str) -> Choice:
        after = foresee(case, outcome, accept).verdicts
        effects = [
            f"{names[claim.id]} becomes {after[claim.id].retired_as or after[claim.id].status}."
            for claim in claims
            if after[claim.id].status != claim.status
        ]
        return _choice(outcome, accept, label, [*effects[:4], *more] or ["No status changes."])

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
