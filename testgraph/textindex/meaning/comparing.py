"""Comparing a query's vector with the stored ones."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import simsimd

from testgraph.kernel import sql
from testgraph.textindex import queries
from testgraph.textindex.meaning.blocks import Block, load_blocks
from testgraph.textindex.meaning.large import indexed_spaces
from testgraph.textindex.meaning.vectors import QueryVector, inverse_lengths, to_int8, unit
from testgraph.textindex.models import IndexVersion

# A few texts say little about what is usual, so their mean is taken as if this many neutral ones were among them.
NEUTRAL_TEXTS = 20
SAMPLED_BLOCKS = 4
ROWS_AT_ONCE = 5_000
# Given a large space and the numbers of its nearest rows, the numbers of the rows to score.
Shortlist = Callable[[str, list[int]], Iterable[int]]


@dataclass(frozen=True)
class Comparison:
    """One entry for each vector that was compared."""

    positions: np.ndarray  # of its row, in the spaces laid end to end
    kinds: np.ndarray
    groups: np.ndarray
    # How well it fits, once what all texts here have in common is set aside. This orders them best.
    scores: np.ndarray
    # The cosine, in standard deviations above chance. It does not depend on other texts, so it says what is close.
    closeness: np.ndarray
    parts: list[list[str]]  # block by block: joining them would take as long as the arithmetic
    is_of_all_rows: bool  # and not of a large space's shortlist

    def part(self, entry: int) -> str:
        for parts in self.parts:
            if entry < len(parts):
                return parts[entry]
            entry -= len(parts)
        raise IndexError(entry)


class _Columns(NamedTuple):
    positions: np.ndarray
    kinds: np.ndarray
    groups: np.ndarray
    inverse_lengths: np.ndarray


class StoredVectors:
    """The vectors of some spaces. They can be gathered while the query is still being embedded."""

    def __init__(self, starts: dict[str, int]) -> None:
        self.starts = starts
        stamps = queries.stamps(starts)
        self.model = queries.index_version(IndexVersion.MODEL) if stamps else None
        self.large = sorted(indexed_spaces(stamp.space_id for stamp in stamps))
        self.blocks = load_blocks([stamp for stamp in stamps if stamp.space_id not in self.large])
        self.columns = [self._columns(self.blocks)] if self.blocks else []

        weighted = [(block, 1) for block in self.blocks]
        for space_id in self.large:
            own = [stamp for stamp in stamps if stamp.space_id == space_id]
            step = max(len(own) // SAMPLED_BLOCKS, 1)
            weighted += ((block, step) for block in load_blocks(own[::step]))
        count = sum(block.text_count * weight for block, weight in weighted)
        self.usual = sum(block.total * weight for block, weight in weighted) / (count + NEUTRAL_TEXTS)

    def compare(self, query: QueryVector, shortlist: Shortlist, nearest: int) -> Comparison | None:
        """None if there are no vectors by the query's model."""
        if self.model != query.model:
            return None
        unusual = unit(query.values - self.usual)
        both = to_int8(np.array([unusual, query.values]))
        products = [_products(block, both) for block in self.blocks]
        parts = [block.parts for block in self.blocks]
        columns = list(self.columns)
        for block in self._shortlisted(unusual, shortlist, nearest):
            products.append(_products(block, both))
            parts.append(block.parts)
            columns.append(self._columns([block]))
        if not columns:
            return None

        joined = columns[0] if len(columns) == 1 else _Columns(*map(np.concatenate, zip(*columns, strict=True)))
        scores, cosines = (
            row * joined.inverse_lengths * scale
            for row, scale in zip(np.concatenate(products, axis=1), inverse_lengths(both), strict=True)
        )
        scores -= np.sum(unusual * self.usual)
        closeness = cosines / np.float32(query.spread)
        return Comparison(joined.positions, joined.kinds, joined.groups, scores, closeness, parts, not self.large)

    def _shortlisted(self, vector: np.ndarray, shortlist: Shortlist, nearest: int) -> Iterator[Block]:
        for space_id in self.large:
            numbers = queries.nearest_numbers(space_id, vector.tolist(), nearest)
            for batch in sql.batches(sorted(set(shortlist(space_id, numbers))), ROWS_AT_ONCE):
                if rows := queries.vectors_at(space_id, batch):
                    yield Block.of(space_id, rows)

    def _columns(self, blocks: list[Block]) -> _Columns:
        return _Columns(
            np.concatenate([block.numbers + self.starts[block.space_id] for block in blocks], dtype=np.intp),
            np.concatenate([block.kinds for block in blocks]),
            np.concatenate([block.groups for block in blocks]),
            np.concatenate([block.inverse_lengths for block in blocks]),
        )


def _products(block: Block, vectors: np.ndarray) -> np.ndarray:
    return np.asarray(simsimd.cdist(vectors, block.matrix, metric="dot", out_dtype="float32"))
