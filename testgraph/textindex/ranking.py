"""Exhaustive BM25 over the indexes of the given spaces."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from testgraph.kernel.principal import COMMONS_ID
from testgraph.textindex import queries
from testgraph.textindex.models import Indexed, SpaceIndex
from testgraph.textindex.queries import Place
from testgraph.textindex.writing import BLOCK_SIZE, POSTING, as_bytes, load_indexes, pending_rows

K1, B = 1.2, 0.75
FAVOURED_COVERAGE = 0.5
POSTINGS_AT_ONCE = 20_000


@dataclass
class Ranking:
    """The indexes laid end to end: `scores[starts[space] + number]` is a row's score, or 0 if it does not match."""

    starts: dict[str, int]
    scores: np.ndarray
    weights: dict[str, float]
    favoured: "Ranking | None" = None  # good matches in private spaces beside a larger one

    def __len__(self) -> int:
        return int(np.count_nonzero(self.scores))

    def score(self, place: Place) -> float:
        return float(self.scores[self.starts[place[0]] + place[1]]) if place[0] in self.starts else 0.0

    def best(self, count: int) -> list[Place]:
        """The highest scores, newer rows first among equals."""
        matches = np.flatnonzero(self.scores)[::-1]
        scores = self.scores[matches]
        if len(matches) > count:
            kept = scores >= np.partition(scores, -count)[-count]
            matches, scores = matches[kept], scores[kept]
        positions = matches[np.argsort(-scores, kind="stable")[:count]]
        spaces, starts = list(self.starts), np.array(list(self.starts.values()), dtype=np.intp)
        indexes = np.searchsorted(starts, positions, side="right") - 1
        numbers = positions - starts[indexes]
        return [(spaces[index], number) for index, number in zip(indexes.tolist(), numbers.tolist(), strict=True)]

    def keep_only(self, places: Iterable[Place]) -> None:
        kept = np.zeros(len(self.scores), bool)
        kept[[self.starts[space] + number for space, number in places if space in self.starts]] = True
        self.scores *= kept


def rank(
    model: type[Indexed], space_ids: Iterable[str], terms: dict[str, bool], *, coverage: float = 0, favour: bool = False
) -> Ranking:
    """Score every row. A match needs a term marked True, and `coverage` of the best row's share of the query."""
    indexes = dict(sorted(load_indexes(model, space_ids).items()))
    starts = {}
    size = 0
    for space_id, index in indexes.items():
        starts[space_id] = size
        size += index.next_number
    rows = sum(index.rows for index in indexes.values())
    scores, covered = np.zeros(size, np.float32), np.zeros(size, np.float32)
    weights = dict.fromkeys(terms, _rarity(rows, 0))
    if not rows or not terms:
        return Ranking(starts, scores, weights)

    average_length = max(sum(index.total_length for index in indexes.values()) / rows, 1)
    largest = max(indexes, key=lambda space_id: indexes[space_id].rows)
    small = [space_id for space_id in indexes if favour and space_id not in (largest, COMMONS_ID)]
    must_cover = coverage > 0 or bool(small) or not all(terms.values())
    for holding, positions, postings in _postings(model, indexes, starts, set(terms)):
        weights |= {term: _rarity(rows, count) for term, count in holding.items()}
        rarity = np.repeat(np.array([weights[term] for term in holding], np.float32), list(holding.values()))
        counts, lengths = postings["count"].astype(np.float32), postings["length"].astype(np.float32)
        np.add.at(
            scores, positions, rarity * (K1 + 1) * counts / (counts + K1 * (1 - B) + K1 * B / average_length * lengths)
        )
        if must_cover:
            np.add.at(covered, positions, rarity * np.repeat([terms[term] for term in holding], list(holding.values())))
    if must_cover:
        scores *= (covered > 0) & (covered >= coverage * covered.max())
    ranking = Ranking(starts, scores, weights)
    if small:
        ranking.favoured = Ranking(starts, np.zeros_like(scores), weights)
        for space_id in small:
            part = slice(starts[space_id], starts[space_id] + indexes[space_id].next_number)
            ranking.favoured.scores[part] = scores[part] * (covered[part] >= FAVOURED_COVERAGE * covered.max())
    return ranking


def _rarity(rows: int, holding: int) -> float:
    return math.log(1 + (rows - holding + 0.5) / (holding + 0.5))


def _postings(
    model: type[Indexed], indexes: dict[str, SpaceIndex], starts: dict[str, int], terms: set[str]
) -> Iterator[tuple[dict[str, int], np.ndarray, np.ndarray]]:
    """Several terms at a time: how many rows hold each, then those rows' positions and postings, term after term."""
    blocks: dict[str, list[tuple[int, bytes]]] = defaultdict(list)
    if packed_indexes := {index.id: starts[space_id] for space_id, index in indexes.items() if index.packed_below}:
        for row in queries.postings(packed_indexes, terms):
            blocks[row.term].append((packed_indexes[row.index_id] + row.block * BLOCK_SIZE, row.packed))
    for space_id, index in indexes.items():
        pending: dict[str, list[int]] = defaultdict(list)
        for number, text in pending_rows(model, space_id, index):
            held = text.split()
            place, length = number - index.packed_below, len(held)
            for term in terms.intersection(held):
                pending[term] += (place, held.count(term), length)
        for term, numbers in pending.items():
            blocks[term].append((starts[space_id] + index.packed_below, as_bytes(numbers)))
    holding: dict[str, int] = {}
    in_order = sorted(blocks)  # so that equal rows get equal sums
    for term in in_order:
        holding[term] = sum(len(chunk) for _, chunk in blocks[term]) // POSTING.itemsize
        if term == in_order[-1] or sum(holding.values()) > POSTINGS_AT_ONCE:
            bases, chunks = zip(*(block for one in holding for block in blocks[one]), strict=True)
            postings = np.frombuffer(b"".join(chunks), POSTING)
            sizes = [len(chunk) // POSTING.itemsize for chunk in chunks]
            yield holding, np.repeat(bases, sizes) + postings["place"], postings
            holding = {}
