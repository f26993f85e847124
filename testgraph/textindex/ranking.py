"""Scored rows, and picking the best of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from testgraph.textindex.queries import Place

SAMPLED_FOR_EACH = 200


@dataclass
class Ranking:
    """Each array has one entry for each of some rows. A score of 0 is no match, and neither is a row without entry."""

    starts: dict[str, int]  # the position of each space's first row
    positions: np.ndarray  # ascending
    scores: np.ndarray
    covered: np.ndarray  # the weight of the terms that each row has
    by_stand_in: np.ndarray  # whether a row has only a stand-in for one of the terms
    row_counts: dict[str, int]  # how many rows have each term
    full_weight: float  # what a row that has every term covers
    small_spaces: list[range]  # the positions of the private spaces that are beside a larger one
    favoured: "Ranking | None" = None  # the good matches in those

    def __len__(self) -> int:
        return int(np.count_nonzero(self.scores))

    def position(self, place: Place) -> int:
        return self.starts[place[0]] + place[1]

    def entries(self, places: Iterable[Place]) -> np.ndarray:
        """Of those that have one, in the order given."""
        positions = np.array([self.position(place) for place in places if place[0] in self.starts], np.intp)
        return self._find(positions)[0]

    def has_match(self, place: Place) -> bool:
        entry = self.positions.searchsorted(position := self.position(place)) if place[0] in self.starts else None
        if entry is None or entry == len(self.positions):
            return False
        return bool(self.positions[entry] == position and self.scores[entry] > 0)

    def in_small_spaces(self) -> np.ndarray:
        return is_within(self.positions, self.small_spaces)

    def with_scores(self, scores: np.ndarray) -> "Ranking":
        return replace(self, scores=scores, favoured=None)

    def over(self, positions: np.ndarray) -> "Ranking":
        """With an entry for each of these positions, in ascending order, and for no other."""
        own: Any = slice(None)
        theirs = self.positions
        if max(positions[-1], theirs.max(initial=0)) >= len(positions):  # else each position is its own entry
            own, found = self._find(positions)
            theirs = np.flatnonzero(found)
        columns: dict[str, Any] = {}
        for name in ("scores", "covered", "by_stand_in"):
            columns[name] = np.zeros(len(positions), getattr(self, name).dtype)
            columns[name][theirs] = getattr(self, name)[own]
        return replace(self, positions=positions, favoured=None, **columns)

    def add(self, bonus: np.ndarray) -> None:
        """To the rows that match."""
        self.scores += bonus * (self.scores > 0)
        if self.favoured is not None:
            self.favoured.add(bonus)

    def best(self, count: int) -> list[Place]:
        """The highest scores, newer rows first among equals."""
        positions = self.positions[best_entries(self.scores, count)]
        spaces, starts = list(self.starts), np.array(list(self.starts.values()), dtype=np.intp)
        indexes = starts.searchsorted(positions, side="right") - 1
        numbers = positions - starts[indexes]
        return [(spaces[index], number) for index, number in zip(indexes.tolist(), numbers.tolist(), strict=True)]

    def keep_only(self, places: Iterable[Place]) -> None:
        kept = np.zeros(len(self.scores), bool)
        kept[self.entries(places)] = True
        self.scores *= kept

    def _find(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entries of those of the positions that have one, and which those are."""
        entries = self.positions.searchsorted(positions)
        found = entries < len(self.positions)
        found[found] = self.positions[entries[found]] == positions[found]
        return entries[found], found


def best_entries(scores: np.ndarray, count: int, floor: float = 0) -> np.ndarray:
    """Where the highest scores above 0, and not under the floor, are: best first, and among equals the last."""
    # The best of a sample give a floor, below which the selection need not look.
    floor = floor or _nth_best(scores[:: max(len(scores) // (SAMPLED_FOR_EACH * count or 1), 1)], count)
    entries = (scores >= floor if floor else scores > 0).nonzero()[0][::-1]
    if len(entries) > 4 * count:
        entries = entries[scores[entries] >= _nth_best(scores[entries], count)]
    return entries[np.argsort(-scores[entries], kind="stable")[:count]]


def is_within(positions: np.ndarray, ranges: Iterable[range]) -> np.ndarray:
    """For ascending positions."""
    inside = np.zeros(len(positions), bool)
    for one in ranges:
        inside[positions.searchsorted(one.start) : positions.searchsorted(one.stop)] = True
    return inside


def _nth_best(scores: np.ndarray, count: int) -> float:
    """Or 0. Sorting is quicker than partitioning where many are equal, as they are here."""
    return np.sort(scores)[-count] if len(scores) >= count > 0 else 0
