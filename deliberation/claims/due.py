"""Statuses that time alone changes: an upcoming value takes over, or a value reaches its `valid_until`."""

from datetime import datetime

from deliberation.claims.settling import RESETTLE_BATCH, resettle
from deliberation.models import Question
from testgraph.kernel.executor import upkeep
from testgraph.kernel.models import Space


def settle_due(space_id: str, now: datetime) -> None:
    """A call has this done first, so nobody reads a status that has run out, and no clock has to tick."""
    due = Question.objects.filter(space_id=space_id, due_at__lte=now).values_list("id", flat=True)
    while question_ids := list(due[:RESETTLE_BATCH]):
        with upkeep(Space.objects.get(id=space_id)) as write:
            write.now = max(write.now, now)
            resettle(write, question_ids)
