"""One score from a row's words and its meaning. docs/search.md explains the steps and how the weights were chosen."""

from dataclasses import dataclass, field

import numpy as np

from testgraph.textindex.meaning.comparing import Comparison
from testgraph.textindex.models import Vector
from testgraph.textindex.ranking import Ranking, best_entries
from testgraph.textindex.scoring import FAVOURED_COVERAGE

WORDS_WEIGHT = 0.7
# In standard deviations above chance. Nonsense seldom reaches CLOSE. A statement or a label is short, so it has less
# in common with a question. Below TELLING it is ignored, so that it cannot move a ranking without being shown.
CLOSE = 3.5
TELLING = 2.9
# Single words are all somewhat alike, so a label must also come near the closest text, as this share of its closeness.
LABEL_SHARE = 0.7
# The share of the gap to a better row that a row makes up. An answer often follows the text that names its topic.
FROM_PREVIOUS, FROM_NEXT, FROM_GROUP, FROM_LABEL = 0.4, 0.2, 0.25, 0.8
LIFTING_ROWS = 20
SAMPLED_ROWS = 4_000
LEAST_SCORE = 1e-4
NONE = -1.0


@dataclass
class Match:
    """Which of a row's vectors fitted the query."""

    passage: str | None = None
    statements: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)


class Fusion:
    """Its arrays have the entries of `words`, which is the ranking by words over all the rows that can be a result."""

    def __init__(self, words: Ranking, comparison: Comparison, most: int, *, texts_only: bool) -> None:
        """Of the rows of a large space that were not compared, it takes only the `most` best by words."""
        self.comparison = comparison
        if comparison.is_of_all_rows:
            positions = np.arange(max(comparison.positions.max(), words.positions.max(initial=0)) + 1)
            self.rows = comparison.positions  # the entry of each vector's row
        else:
            best = words.positions[best_entries(words.scores, most)]
            favoured = words.positions[words.in_small_spaces()]
            positions = np.unique(np.concatenate([comparison.positions, best, favoured]))
            self.rows = positions.searchsorted(comparison.positions)
        self.words = words = words.over(positions)
        size = len(positions)
        self.groups = np.zeros(size, np.int64)
        self.groups[self.rows] = comparison.groups
        is_telling = (comparison.closeness >= TELLING) & (not texts_only)
        is_statement = comparison.kinds == Vector.Kind.STATEMENT.value
        self.counted = (comparison.kinds == Vector.Kind.TEXT.value) | (is_statement & is_telling)

        meaning = self._best_of_each_row(comparison.scores, size)
        closeness = self._best_of_each_row(comparison.closeness, size)
        has_meaning = meaning > NONE
        is_label = comparison.kinds == Vector.Kind.LABEL.value
        self.labels = np.flatnonzero(is_label & is_telling & (comparison.closeness >= LABEL_SHARE * closeness.max()))
        self.by_label = self._lift_by_labels(meaning, closeness, has_meaning)
        self.is_close = closeness >= CLOSE

        has_words = words.scores > 0
        by_words = words.scores / np.float32(words.full_weight or 1)
        # A row that still waits for its vectors is taken to mean about what it says.
        scores = np.where(has_meaning, meaning, np.minimum(by_words, 1) / 2) + WORDS_WEIGHT * by_words
        self._lift_by_neighbours(scores)
        self._lift_by_groups(scores)
        self.is_certain = has_words | self.is_close
        scores = np.maximum(scores, self.is_certain * np.float32(LEAST_SCORE)) * (has_words | has_meaning)
        self.ranking = words.with_scores(scores)
        if words.small_spaces:
            is_good = self.is_close | (words.covered >= FAVOURED_COVERAGE * words.full_weight)
            self.ranking.favoured = words.with_scores(scores * (is_good & words.in_small_spaces()))

    def matches(self, rows: list[int]) -> dict[int, Match]:
        """By the rows' entries."""
        comparison = self.comparison
        matches = {row: Match() for row in rows}
        is_wanted = np.zeros(len(self.groups), bool)
        is_wanted[rows] = True
        vectors = np.flatnonzero(is_wanted.take(self.rows) & self.counted)
        for vector in vectors[np.argsort(comparison.scores[vectors])].tolist():  # the best passage comes last
            match = matches[int(self.rows[vector])]
            if comparison.kinds[vector] == Vector.Kind.TEXT:
                match.passage = comparison.part(vector)
            else:
                match.statements.insert(0, comparison.part(vector))
        for row, match in matches.items():
            if self.by_label[row]:
                own = self.labels[comparison.groups[self.labels] == self.groups[row]]
                match.labels = [comparison.part(vector) for vector in own.tolist()]
        return matches

    def _best_of_each_row(self, values: np.ndarray, size: int) -> np.ndarray:
        best = np.full(size, NONE, np.float32)
        np.maximum.at(best, self.rows, np.where(self.counted, values, np.float32(NONE)))
        return best

    def _lift_by_labels(self, meaning: np.ndarray, closeness: np.ndarray, has_meaning: np.ndarray) -> np.ndarray:
        """A label speaks for each row of its group that fits the query less well. Returns which rows those are."""
        comparison = self.comparison
        lifted = np.zeros(len(meaning), bool)
        if not len(self.labels):
            return lifted
        best_first = self.labels[np.argsort(-comparison.closeness[self.labels])]
        groups, firsts = np.unique(comparison.groups[best_first], return_index=True)
        places = _places_in(groups, self.groups)
        rows = np.flatnonzero((places >= 0) & has_meaning)
        labels = best_first[firsts[places[rows]]]
        is_better = comparison.closeness[labels] > closeness[rows]
        rows, labels = rows[is_better], labels[is_better]
        meaning[rows] += FROM_LABEL * np.maximum(comparison.scores[labels] - meaning[rows], 0)
        closeness[rows] = comparison.closeness[labels]
        lifted[rows] = True
        return lifted

    def _lift_by_neighbours(self, scores: np.ndarray) -> None:
        """Rows of one group that were saved one after the other. No row passes the one that lifts it."""
        together = (self.groups[1:] == self.groups[:-1]) & (self.groups[1:] != 0)
        if not self.comparison.is_of_all_rows:
            together &= np.diff(self.words.positions) == 1
        own = scores.copy()
        scores[1:] += FROM_PREVIOUS * np.maximum(own[:-1] - own[1:], 0) * together
        scores[:-1] += FROM_NEXT * np.maximum(own[1:] - scores[:-1], 0) * together

    def _lift_by_groups(self, scores: np.ndarray) -> None:
        count = min(LIFTING_ROWS, len(scores))
        # The best of a sample give a floor, below which the selection need not look.
        sample = scores[:: max(len(scores) // SAMPLED_ROWS, 1)]
        candidates = np.flatnonzero(scores >= np.partition(sample, -count)[-count])
        best_rows = candidates[np.argpartition(scores[candidates], -count)[-count:]]
        for group in set(self.groups[best_rows].tolist()) - {0}:
            rows = np.flatnonzero(self.groups == group)
            scores[rows] += FROM_GROUP * (scores[rows].max() - scores[rows])


def _places_in(in_order: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Where each of the groups is in the sorted array, or -1. Searching is slow, so their lowest bits go first."""
    low_bits = 0x3FFFF
    table = np.full(low_bits + 1, -1, np.int32)
    table[in_order & low_bits] = np.arange(len(in_order))
    places = table[groups & low_bits]
    unsure = np.flatnonzero((places >= 0) & (in_order[places] != groups))
    found = np.searchsorted(in_order, groups[unsure]).clip(max=len(in_order) - 1)
    places[unsure] = np.where(in_order[found] == groups[unsure], found, -1)
    return places
