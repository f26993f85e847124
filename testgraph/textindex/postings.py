"""Reading postings. A process keeps those that it last read of large indexes, since common words keep coming back."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from cachetools import LRUCache

from testgraph.textindex import queries
from testgraph.textindex.queries import IndexRow
from testgraph.textindex.writing import BLOCK_SIZE, POSTING

KEPT_FROM_ROWS = 1_000
MOST_BYTES_KEPT = 12_000_000
BYTES_AROUND_A_TERM, BYTES_AROUND_A_BLOCK = 500, 130  # what Python needs to hold them
Blocks = list[tuple[int, bytes]]  # one term's packed postings in one index, each with the number of its block
Found = dict[tuple[str, str], Blocks]  # by index and term


def _size_of(blocks: Blocks) -> int:
    return BYTES_AROUND_A_TERM + sum(BYTES_AROUND_A_BLOCK + len(packed) for _, packed in blocks)


# The key has the index's stamp, so nothing is ever out of date. What nobody asks for any more is pushed out.
_kept: LRUCache[tuple[str, str, str, int, int], Blocks] = LRUCache(MOST_BYTES_KEPT, _size_of)
_lock = threading.Lock()


def read_postings(indexes: Sequence[IndexRow], terms: set[str], first_block: int, last_block: int) -> Found:
    small = [index for index in indexes if 0 < index.packed_below < KEPT_FROM_ROWS]
    found = _stored(small, terms, first_block, last_block)[0] if small else {}
    for index in indexes:
        if index.packed_below >= KEPT_FROM_ROWS:
            found |= _kept_or_stored(index, terms, first_block, min(last_block, index.packed_below // BLOCK_SIZE))
    return found


def _kept_or_stored(index: IndexRow, terms: set[str], first_block: int, last_block: int) -> Found:
    keys = {term: (index.id, index.stamp, term, first_block, last_block) for term in terms}
    with _lock:
        found = {(index.id, term): _kept[key] for term, key in keys.items() if key in _kept}
    if missing := {term for term in terms if (index.id, term) not in found}:
        stored, has_changed = _stored([index], missing, first_block, last_block)
        found |= stored
        for term in () if has_changed else missing:
            with _lock, suppress(ValueError):  # it is larger than all the room
                _kept[keys[term]] = stored.get((index.id, term), [])
    return found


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
