"""Before a call: the spaces that it can see catch up with the commons and with the clock."""

from collections.abc import Callable, Iterable
from datetime import datetime

from django.utils import timezone

from testgraph.kernel import backlog, queries

# For what time alone changes: the SQL that says that it is due in a space, and the function that then does it there.
CHANGED_BY_TIME: dict[str, Callable[[str, datetime], None]] = {}


class Freshness:
    """Of some spaces, as one statement finds them."""

    def __init__(self, space_ids: Iterable[str], now: datetime | None = None) -> None:
        self.now = now or timezone.now()
        self.states = queries.space_states(space_ids, list(CHANGED_BY_TIME), self.now)

    @property
    def is_fresh(self) -> bool:
        return not any(state.is_behind or state.is_due for state in self.states)

    @property
    def heads(self) -> dict[str, int]:
        return {state.id: state.ledger_sequence for state in self.states}

    def follow_the_clock(self) -> None:
        for space_id in sorted(state.id for state in self.states if state.is_due):
            for step in CHANGED_BY_TIME.values():
                step(space_id, self.now)

    def bring_up_to_date(self) -> None:
        backlog.catch_up(state.id for state in self.states if state.is_behind)
        self.follow_the_clock()
