"""Which of a voice's stances are still its word."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Step(NamedTuple):
    """A stance, as far as it matters here."""

    id: str
    voice: str
    answer_id: str
    agrees: bool
    replaces_id: str = ""
    erased: bool = False  # a statement whose experience was erased: it is gone, and takes no other with it
    concedes: bool = False  # in the first release, a stance on another voice's value gave up one's own
    period: str = ""  # in the first release, each period of a fact was a question of its own


def one_per_voice(oldest_first: Iterable[Step]) -> set[str]:
    return set({step.voice: step.id for step in oldest_first}.values())


def one_per_statement(oldest_first: Iterable[Step]) -> set[str]:
    """A voice can give a fact several values, each for several times. Dissent or a withdrawal covers one value."""
    held: dict[str, dict[str, dict[str, Step]]] = defaultdict(lambda: defaultdict(dict))  # by voice, then by answer
    for step in oldest_first:
        own = held[step.voice]
        if step.concedes:
            for answer_id, steps in own.items():
                own[answer_id] = {id: one for id, one in steps.items() if one.period != step.period}
        on_answer = own[step.answer_id]
        on_answer.pop(step.replaces_id, None)
        if step.erased:
            continue
        if not step.agrees or not next(iter(on_answer.values()), step).agrees:
            on_answer.clear()
        on_answer[step.id] = step
    return {id for own in held.values() for steps in own.values() for id in steps}
