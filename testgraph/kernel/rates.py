"""The sliding-window limit. Its events are rows, so that all workers count together."""

import math
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from testgraph.kernel.errors import Code, Refusal


def check_window(events: QuerySet[Any], *, most: int, window: timedelta, problem: str) -> None:
    """Refuse if `most` of the events, each with its time in `at`, fall within the last `window`."""
    start = timezone.now() - window
    recent = events.filter(at__gt=start).order_by("-at").values_list("at", flat=True)
    for oldest in recent[most - 1 : most]:
        wait = math.ceil((oldest - start).total_seconds())
        raise Refusal(Code.RATE_LIMITED, f"{problem} Try again in {wait} s.", retry_after=wait)
