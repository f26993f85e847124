"""Statuses that time alone changes: an upcoming value takes over, or a value reaches its `valid_until`."""

from collections.abc import Iterable

from django.utils import timezone

from deliberation import queries
from deliberation.claims.settling import RESETTLE_BATCH, resettle
from deliberation.models import Question
from testgraph.kernel.executor import upkeep
from testgraph.kernel.models import Space


def settle_due(space_ids: Iterable[str]) -> None:
    """Every call runs this first, so nobody reads a status that has run out, and no clock has to tick."""
    now = timezone.now()
    for space_id in sorted(queries.spaces_with_due_questions(space_ids, now)):
        due = Question.objects.filter(space_id=space_id, due_at__lte=now).values_list("id", flat=True)
        while question_ids := list(due[:RESETTLE_BATCH]):
            with upkeep(Space.objects.get(id=space_id)) as write:
                write.now = max(write.now, now)
                resettle(write, question_ids)
