"""Comparing a query's vector with the stored ones."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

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

    def part(self, entry: int) -> str:
        for parts in self.parts:
            if entry < len(parts):
                return parts[entry]
            entry -= len(parts)
        raise IndexError(entry)


def compare(query: QueryVector, starts: dict[str, int], shortlist: Shortlist, nearest: int) -> Comparison | None:
    """None if these spaces have no vectors by the query's model."""
    stamps = queries.stamps(starts)
    if not stamps or queries.index_version(IndexVersion.MODEL) != query.model:
        return None
    large = indexed_spaces(stamp.space_id for stamp in stamps)
    blocks = load_blocks([stamp for stamp in stamps if stamp.space_id not in large])
    total = sum((block.total for block in blocks), np.zeros_like(query.values))
    count = float(sum(block.text_count for block in blocks))
    for space_id in sorted(large):
        own = [stamp for stamp in stamps if stamp.space_id == space_id]
        step = max(len(own) // SAMPLED_BLOCKS, 1)
        for block in load_blocks(own[::step]):
            total += block.total * step
            count += block.text_count * step
    usual = total / (count + NEUTRAL_TEXTS)
    unusual = unit(query.values - usual)

    def all_blocks() -> Iterator[Block]:
        yield from blocks
        for space_id in sorted(large):
            numbers = queries.nearest_numbers(space_id, unusual.tolist(), nearest)
            for batch in sql.batches(sorted(set(shortlist(space_id, numbers))), ROWS_AT_ONCE):
                if rows := queries.vectors_at(space_id, batch):
                    yield Block.of(space_id, rows)

    both = to_int8(np.array([unusual, query.values]))
    products, inverses, positions, kinds, groups, parts = [], [], [], [], [], []
    for block in all_blocks():
        products.append(np.asarray(simsimd.cdist(block.matrix, both, metric="dot", out_dtype="float32")))
        inverses.append(block.inverse_lengths)
        positions.append(block.numbers + starts[block.space_id])
        kinds.append(block.kinds)
        groups.append(block.groups)
        parts.append(block.parts)
    if not parts:
        return None
    scales = np.concatenate(inverses)
    scores, plain = (
        column * scales * scale for column, scale in zip(np.concatenate(products).T, inverse_lengths(both), strict=True)
    )
    return Comparison(
        positions=np.concatenate(positions, dtype=np.intp),
        kinds=np.concatenate(kinds),
        groups=np.concatenate(groups),
        scores=scores - np.float32(unusual @ usual),
        closeness=plain / np.float32(query.spread),
        parts=parts,
    )
