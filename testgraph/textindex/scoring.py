"""BM25. Every row that has one of the terms is scored, a stretch of the corpus at a time."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from testgraph.kernel.principal import COMMONS_ID
from testgraph.textindex.corpus import Chunks, Corpus, Stretch, count_of, unpack
from testgraph.textindex.ranking import Ranking, best_entries, is_within

K1, B = 1.2, 0.75
FAVOURED_COVERAGE = 0.5
POSTINGS_AT_ONCE = 20_000
MOST_POSTINGS_HELD = 1_500_000  # of six bytes each
# How many rows hold each of some terms, then those rows' positions and postings, term after term.
Group = tuple[dict[str, int], np.ndarray, np.ndarray]
# As `Columns`. Without positions, each array has an entry for each position of a stretch.
Scored = tuple[np.ndarray | None, np.ndarray, np.ndarray, np.ndarray]


class Columns(NamedTuple):
    positions: np.ndarray
    scores: np.ndarray
    covered: np.ndarray
    by_stand_in: np.ndarray


NO_ROWS = Columns(np.zeros(0, np.intp), np.zeros(0, np.float32), np.zeros(0, np.float32), np.zeros(0, bool))


def rank(
    corpus: Corpus,
    terms: dict[str, bool],
    *,
    compounds: Iterable[set[str]] = (),
    stand_ins: Mapping[str, set[str]] | None = None,
    favour: bool = False,
    keep: int | None = None,
) -> Ranking:
    """A match needs a term marked True, or all the terms of one of the `compounds`.

    A row that lacks a term but has one of its `stand_ins` is scored as if it had the term.
    With `keep`, the ranking is sure to hold only that many of the best, and the matches that it may favour.
    """
    scorer = _Scorer(corpus, terms, list(compounds), stand_ins or {}, _small_spaces(corpus) if favour else [])
    parts = [scorer.matches(stretch, keep) for stretch in corpus.stretches] if corpus.rows and terms else [NO_ROWS]
    columns = parts[0] if len(parts) == 1 else Columns(*map(np.concatenate, zip(*parts, strict=True)))
    full_weight = sum(scorer.weight(term) for term, can_match in terms.items() if can_match)
    ranking = Ranking(corpus.starts, *columns, scorer.row_counts, full_weight, scorer.small_spaces)
    if ranking.small_spaces:
        is_good = ranking.covered >= FAVOURED_COVERAGE * scorer.most_covered
        ranking.favoured = ranking.with_scores(ranking.scores * (is_good & ranking.in_small_spaces()))
    return ranking


class _Scorer:
    def __init__(
        self,
        corpus: Corpus,
        terms: dict[str, bool],
        compounds: list[set[str]],
        stand_ins: Mapping[str, set[str]],
        small_spaces: list[range],
    ) -> None:
        self.corpus, self.terms, self.compounds, self.stand_ins = corpus, terms, compounds, stand_ins
        self.small_spaces = small_spaces
        self.wanted = set(terms).union(*stand_ins.values())
        self.most_covered = 0.0
        self.floor = 0.0  # what a row must score to be among the best so far
        self.row_counts: Counter[str] = Counter()
        self.held: dict[int, dict[str, Chunks]] = {}  # by the starts of their stretches
        if len(corpus.stretches) > 1:  # a single one is counted as it is scored
            self._count_ahead()

    def weight(self, term: str) -> float:
        holding = self.row_counts[term]
        return math.log(1 + (self.corpus.rows - holding + 0.5) / (holding + 0.5))

    def matches(self, stretch: Stretch, keep: int | None) -> Columns:
        is_held = stretch.start in self.held
        if not (chunks := self.held.pop(stretch.start) if is_held else self.corpus.chunks(self.wanted, stretch)):
            return NO_ROWS
        positions, scores, covered, by_stand_in = self._score_one_term(chunks, stretch) or self._score(chunks, stretch)
        if self.small_spaces:
            self.most_covered = max(self.most_covered, float(covered.max(initial=0)))

        def positions_at(entries: np.ndarray) -> np.ndarray:
            return entries + stretch.start if positions is None else positions[entries]

        kept = np.flatnonzero(scores > 0) if keep is None else self._best(scores, keep)
        if keep and self.small_spaces:
            matches = np.flatnonzero(scores > 0)
            kept = np.union1d(kept, matches[is_within(positions_at(matches), self.small_spaces)])
        return Columns(positions_at(kept), scores[kept], covered[kept], by_stand_in[kept])

    def _best(self, scores: np.ndarray, keep: int) -> np.ndarray:
        best = best_entries(scores, keep, self.floor)
        if len(best) == keep:
            self.floor = scores[best[-1]]
        return np.sort(best)

    def _score_one_term(self, chunks: dict[str, Chunks], stretch: Stretch) -> Scored | None:
        """A query of one word has nothing to add up, so its postings are scored as they are, if they are in order."""
        term = next(iter(self.terms))
        if self.terms != {term: True} or self.stand_ins or term not in chunks:
            return None
        positions, postings = unpack(sorted(chunks[term], key=itemgetter(0)))
        if (positions[1:] <= positions[:-1]).any():
            return None
        if stretch is self.corpus.whole:
            self.row_counts[term] = len(positions)
        weight, size = np.float32(self.weight(term)), len(positions)
        return positions, self._saturated(postings) * weight, np.broadcast_to(weight, size), np.zeros(size, bool)

    def _score(self, chunks: dict[str, Chunks], stretch: Stretch) -> Scored:
        size, start = stretch.end - stretch.start, stretch.start
        scores, covered, by_stand_in = np.zeros(size, np.float32), np.zeros(size, np.float32), np.zeros(size, bool)
        plain = {term: chunks[term] for term in self.terms if term in chunks and term not in self.stand_ins}
        groups = chain(
            _in_groups(plain, start),
            (
                _with_stand_ins(term, self.stand_ins[term], chunks, start, by_stand_in)
                for term in sorted(self.stand_ins)
            ),
        )
        for holding, positions, postings in groups:
            if stretch is self.corpus.whole:
                self.row_counts.update(holding)
            weights = _for_each(holding, [self.weight(term) for term in holding])
            np.add.at(scores, positions, self._saturated(postings) * weights)
            if not all(self.terms[term] for term in holding):
                weights = weights * _for_each(holding, [self.terms[term] for term in holding])
            np.add.at(covered, positions, weights)
        for pieces in self.compounds:
            if pieces <= chunks.keys() & self.terms.keys():
                having_all = reduce(np.intersect1d, (unpack(chunks[piece], start)[0] for piece in pieces))
                covered[having_all] = np.maximum(covered[having_all], min(map(self.weight, pieces)))
        if not all(self.terms.values()):
            scores *= covered > 0
        return None, scores, covered, by_stand_in

    def _saturated(self, postings: np.ndarray) -> np.ndarray:
        counts, divisors = postings["count"].astype(np.float32), postings["length"].astype(np.float32)
        divisors *= K1 * B / self.corpus.average_length
        divisors += K1 * (1 - B)
        divisors += counts
        counts *= K1 + 1
        counts /= divisors
        return counts

    def _count_ahead(self) -> None:
        """A term's weight depends on all the stretches. Those that do not fit in memory are read twice."""
        total = 0
        for stretch in self.corpus.stretches:
            chunks = self.corpus.chunks(self.wanted, stretch)
            counts = {term: count_of(own) for term, own in chunks.items()}
            if (total := total + sum(counts.values())) <= MOST_POSTINGS_HELD:
                self.held[stretch.start] = chunks
            for term, others in self.stand_ins.items():
                either = [chunk for one in (term, *others) for chunk in chunks.get(one, ())]
                has_any = np.zeros(stretch.end - stretch.start, bool)
                has_any[unpack(either, stretch.start)[0]] = True
                counts[term] = int(np.count_nonzero(has_any))
            self.row_counts.update({term: counts.get(term, 0) for term in self.terms})


def _small_spaces(corpus: Corpus) -> list[range]:
    largest = max(corpus.indexes, key=lambda space_id: corpus.indexes[space_id].rows, default="")
    small = corpus.indexes.keys() - {largest, COMMONS_ID}
    return [range(corpus.starts[id], corpus.starts[id] + corpus.indexes[id].next_number) for id in small]


def _for_each(holding: dict[str, int], values: list[float]) -> np.ndarray:
    """Each term's value, for each of its postings."""
    return np.array(values, np.float32).repeat(list(holding.values()))


def _in_groups(chunks: dict[str, Chunks], start: int) -> Iterator[Group]:
    holding: dict[str, int] = {}
    total = 0
    in_order = sorted(chunks)  # so that equal rows get equal sums
    for term in in_order:
        holding[term] = count_of(chunks[term])
        total += holding[term]
        if term == in_order[-1] or total > POSTINGS_AT_ONCE:
            yield holding, *unpack([chunk for one in holding for chunk in chunks[one]], start)
            holding, total = {}, 0


def _with_stand_ins(
    term: str, stand_ins: set[str], chunks: dict[str, Chunks], start: int, by_stand_in: np.ndarray
) -> Group:
    """Each row counts once, and by the term itself if it has that. The others are marked in `by_stand_in`."""
    own = chunks.get(term, [])
    others = [chunk for other in sorted(stand_ins & chunks.keys()) for chunk in chunks[other]]
    positions, postings = unpack(own + others, start)
    entries = np.arange(len(positions), dtype=np.int32)
    first_entries = np.full(len(by_stand_in), len(entries), np.int32)
    np.minimum.at(first_entries, positions, entries)
    kept = np.flatnonzero(first_entries[positions] == entries)
    by_stand_in[positions[kept[count_of(own) :]]] = True
    return {term: len(kept)}, positions[kept], postings.take(kept)
