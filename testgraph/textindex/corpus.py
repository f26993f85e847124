"""Reading the indexes of some spaces as one. Laid end to end, they give each row a position."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from testgraph.textindex import queries
from testgraph.textindex.models import Indexed
from testgraph.textindex.postings import count_postings, read_postings
from testgraph.textindex.writing import BLOCK_SIZE, POSTING, as_bytes, index_id

BLOCKS_AT_ONCE = 64
Chunks = list[tuple[int, bytes]]  # a term's packed postings, each with the position that its places count from


class Stretch(NamedTuple):
    """The positions that are read and scored at once: some whole spaces, or a part of a large one."""

    space_ids: list[str]
    start: int
    end: int


class Corpus:
    def __init__(self, model: type[Indexed], space_ids: Iterable[str]) -> None:
        found = queries.indexes_to_search(model, (index_id(model, space_id) for space_id in space_ids))
        self.indexes = {index.space_id: index for index in sorted(found)}
        self.starts: dict[str, int] = {}
        self.size = 0
        for space_id, index in self.indexes.items():
            self.starts[space_id] = self.size
            self.size += index.next_number
        self.rows = sum(index.rows for index in self.indexes.values())
        self.average_length = max(sum(index.total_length for index in self.indexes.values()) / (self.rows or 1), 1)
        self.whole = Stretch(list(self.indexes), 0, self.size)
        self._parsed: dict[str, list[tuple[int, list[str]]]] = {}

    @cached_property
    def stretches(self) -> list[Stretch]:
        """None is longer than a fixed number of rows, so a search needs no more memory for more rows."""
        most = BLOCKS_AT_ONCE * BLOCK_SIZE
        if self.size <= most:
            return [self.whole]
        stretches: list[Stretch] = []
        may_join = False
        for space_id, start in self.starts.items():
            end = start + self.indexes[space_id].next_number
            if may_join and end - stretches[-1].start <= most:
                stretches[-1] = Stretch([*stretches[-1].space_ids, space_id], stretches[-1].start, end)
            elif end > start:
                stretches += (Stretch([space_id], first, min(first + most, end)) for first in range(start, end, most))
                may_join = end - start <= most
        return stretches

    def chunks(self, terms: set[str], stretch: Stretch) -> dict[str, Chunks]:
        """For those of the terms that any row there has."""
        chunks: dict[str, Chunks] = defaultdict(list)
        starts = {self.indexes[id].id: self.starts[id] for id in stretch.space_ids}
        offset = min(starts.values(), default=0)
        span = (stretch.start - offset) // BLOCK_SIZE, (stretch.end - 1 - offset) // BLOCK_SIZE
        for (id, term), blocks in read_postings([self.indexes[id] for id in stretch.space_ids], terms, *span).items():
            if blocks:
                chunks[term] += [(starts[id] + block * BLOCK_SIZE, packed) for block, packed in blocks]
        for space_id in stretch.space_ids:
            base = self.starts[space_id] + self.indexes[space_id].packed_below
            values: dict[str, list[int]] = defaultdict(list)
            for position, held in self._pending(space_id, terms):
                if stretch.start <= position < stretch.end:
                    for term in terms.intersection(held):
                        values[term] += (position - base, held.count(term), len(held))
            for term, numbers in values.items():
                chunks[term].append((base, as_bytes(numbers)))
        return dict(chunks)

    def row_counts(self, terms: set[str]) -> Counter[str]:
        """How many rows have each term."""
        counts = count_postings(list(self.indexes.values()), terms)
        for space_id in self.indexes:
            counts.update(term for _, held in self._pending(space_id, terms) for term in terms.intersection(held))
        return counts

    def _pending(self, space_id: str, terms: set[str]) -> list[tuple[int, list[str]]]:
        """The positions and terms of the rows that are not in the postings yet, if any may have one of the terms."""
        lines = self.indexes[space_id].pending
        if not any(term in lines for term in terms):
            return []
        if space_id not in self._parsed:
            rows = (line.split() for line in lines.split("\n"))
            self._parsed[space_id] = [(self.starts[space_id] + int(row[0]), row[1:]) for row in rows]
        return self._parsed[space_id]


def count_of(chunks: Chunks) -> int:
    return sum(len(packed) for _, packed in chunks) // POSTING.itemsize


def unpack(chunks: Chunks, start: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The positions, counted from `start`, and the postings."""
    postings = np.frombuffer(b"".join([packed for _, packed in chunks]), POSTING)
    bases = np.array([base - start for base, _ in chunks], np.intp)
    positions = bases.repeat([len(packed) // POSTING.itemsize for _, packed in chunks])
    positions += postings["place"]
    return positions, postings


def packed_positions(positions: np.ndarray, length: int) -> Chunks:
    """As if each of these rows, in order, had the term once among so many."""
    chunks = []
    for block in np.split(positions, np.flatnonzero(np.diff(positions // BLOCK_SIZE)) + 1):
        postings = np.ones(len(block), POSTING)
        postings["place"], postings["length"] = block - block[0], min(length, 0xFFFF)
        chunks.append((int(block[0]), postings.tobytes()))
    return chunks
