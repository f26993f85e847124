"""Reading postings. A process keeps some that it has read of large indexes, since common words keep coming back."""

import threading
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from cachetools import RRCache

from testgraph.textindex import queries
from testgraph.textindex.queries import IndexRow
from testgraph.textindex.writing import BLOCK_SIZE, POSTING

KEPT_FROM_ROWS = 1_000
MOST_BYTES_KEPT = 12_000_000
BYTES_AROUND_A_TERM, BYTES_AROUND_A_BLOCK = 500, 130  # what Python needs to hold them
Blocks = list[tuple[int, bytes]]  # one term's packed postings in one index, each with the number of its block
Found = dict[tuple[str, str], Blocks]  # by index and term


class Kept:
    """What was read about terms, for the stamp that each index was last seen with."""

    def __init__(self, most_bytes: int) -> None:
        # Dropping the oldest would keep nothing of use once the common words no longer all fit.
        self.values: RRCache[tuple[str, Hashable, str], Any] = RRCache(most_bytes, getsizeof=_size_of)
        self.stamps: dict[str, str] = {}
        self.lock = threading.Lock()

    def get(self, index: IndexRow, what: Hashable, terms: Iterable[str]) -> dict[str, Any]:
        with self.lock:
            if self.stamps.setdefault(index.id, index.stamp) != index.stamp:
                self.stamps[index.id] = index.stamp
                for key in [key for key in self.values if key[0] == index.id]:
                    del self.values[key]
            return {term: self.values[key] for term in terms if (key := (index.id, what, term)) in self.values}

    def put(self, index: IndexRow, what: Hashable, by_term: Mapping[str, Any]) -> None:
        with self.lock:
            for term, value in by_term.items() if self.stamps.get(index.id) == index.stamp else ():
                with suppress(ValueError):  # it is larger than all the room
                    self.values[index.id, what, term] = value


def _size_of(value: Blocks | int) -> int:
    blocks = [] if isinstance(value, int) else value
    return BYTES_AROUND_A_TERM + sum(BYTES_AROUND_A_BLOCK + len(packed) for _, packed in blocks)


_kept = Kept(MOST_BYTES_KEPT)


def read_postings(indexes: Sequence[IndexRow], terms: set[str], first_block: int, last_block: int) -> Found:
    small, large = _small_and_large(indexes)
    found = _stored(small, terms, first_block, last_block)[0] if small else {}
    for index in large:
        span = first_block, min(last_block, index.packed_below // BLOCK_SIZE)
        known = _kept.get(index, span, terms)
        if missing := terms - known.keys():
            stored, has_changed = _stored([index], missing, *span)
            found |= stored
            if not has_changed:
                _kept.put(index, span, {term: stored.get((index.id, term), []) for term in missing})
        found |= {(index.id, term): blocks for term, blocks in known.items()}
    return found


def count_postings(indexes: Sequence[IndexRow], terms: set[str]) -> Counter[str]:
    """They only weigh terms, so it does no harm if the index has just moved on."""
    small, large = _small_and_large(indexes)
    counts = Counter(_stored_counts(small, terms))
    for index in large:
        known = _kept.get(index, "count", terms)
        missing = terms - known.keys()
        counted = dict.fromkeys(missing, 0) | _stored_counts([index], missing)
        _kept.put(index, "count", counted)
        counts.update(known | counted)
    return counts


def _small_and_large(indexes: Sequence[IndexRow]) -> tuple[list[IndexRow], list[IndexRow]]:
    small = [index for index in indexes if 0 < index.packed_below < KEPT_FROM_ROWS]
    return small, [index for index in indexes if index.packed_below >= KEPT_FROM_ROWS]


def _stored_counts(indexes: Sequence[IndexRow], terms: set[str]) -> dict[str, int]:
    sizes = queries.postings_sizes([index.id for index in indexes], terms) if indexes and terms else []
    return {term: size // POSTING.itemsize for term, size in sizes}


def _stored(indexes: Sequence[IndexRow], terms: set[str], first_block: int, last_block: int) -> tuple[Found, bool]:
    """And whether an index has changed since its row was read. A write on PostgreSQL sees the commons move on."""
    by_id = {index.id: index for index in indexes}
    found: Found = defaultdict(list)
    has_changed = False
    for stamp, id, term, block, packed in queries.postings(by_id, terms, first_block, last_block):
        if stamp == by_id[id].stamp:
            found[id, term].append((block, packed))
        else:
            found[id, term].append((block, _only_below(packed, by_id[id].packed_below - block * BLOCK_SIZE)))
            has_changed = True
    return dict(found), has_changed


def _only_below(packed: bytes, place: int) -> bytes:
    postings = np.frombuffer(packed, POSTING)
    return postings[postings["place"] < place].tobytes()
