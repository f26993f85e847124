"""Which space speaks first when several say something about one thing."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import TypeVar

from testgraph.kernel.principal import COMMONS_ID

T = TypeVar("T")


def distance(space_id: str, home_id: str | None = None) -> int:
    """One's own space comes first, then other private spaces, and the commons last."""
    if space_id == home_id:
        return 0
    return 2 if space_id == COMMONS_ID else 1


def nearest(
    things: Iterable[T], home_id: str | None = None, space_of: Callable[[T], str] = attrgetter("space_id")
) -> list[T]:
    """Those of the things whose space comes first, in the order given."""
    distances = [(distance(space_of(thing), home_id), thing) for thing in things]
    least = min((one for one, _ in distances), default=0)
    return [thing for one, thing in distances if one == least]
