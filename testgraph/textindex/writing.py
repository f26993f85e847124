"""Keeping the index: new rows are pending at first, and are packed into the postings fifty or so at a time.

The caller holds the lock of the rows' space, and the index changes in the caller's transaction.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from testgraph.kernel import sql
from testgraph.textindex import queries
from testgraph.textindex.models import Indexed, SpaceIndex, new_stamp

BLOCK_SIZE = 4096
MAX_PENDING_ROWS = 48
MAX_PENDING_LENGTH = 20_000
POSTING = np.dtype([("place", "<u2"), ("count", "<u2"), ("length", "<u2")])
_CHANGING = ["next_number", "packed_below", "pending_length", "rows", "total_length", "stamp"]
Packed = dict[tuple[str, int], bytes]


def index_id(model: type[Indexed], space_id: str) -> str:
    return f"{space_id}:{model.index_name}"


def _pending_rows(model: type[Indexed], space_id: str, index: SpaceIndex) -> list[queries.TermsRow]:
    if index.packed_below == index.next_number:
        return []
    return queries.terms_from(model, space_id, index.packed_below)


def add_to_index(rows: Sequence[Indexed]) -> None:
    """Number rows whose `terms` are set. Call it just before inserting them."""
    for space_id, index, group in _by_index(rows):
        waiting = index.next_number - index.packed_below + len(group)
        length = sum(len(row.terms.split()) for row in group)
        must_pack = waiting >= MAX_PENDING_ROWS or index.pending_length + length >= MAX_PENDING_LENGTH
        earlier = _pending_rows(type(group[0]), space_id, index) if must_pack else []
        for row in group:
            row.number = index.next_number
            index.next_number += 1
        index.rows += len(group)
        index.total_length += length
        index.pending_length += length
        if must_pack:
            _store(index, pack([*earlier, *((row.number, row.terms) for row in group)]), append=True)
            index.packed_below = index.next_number
            index.pending_length = 0
        _save(index)


def remove_from_index(rows: Sequence[Indexed]) -> None:
    """Take rows out of the postings. The caller deletes or renumbers them."""
    for _, index, group in _by_index(rows):
        places: dict[int, list[int]] = defaultdict(list)
        terms: dict[int, set[str]] = defaultdict(set)
        for row in group:
            held = row.terms.split()
            index.total_length -= len(held)
            if row.number < index.packed_below:
                block, place = divmod(row.number, BLOCK_SIZE)
                places[block].append(place)
                terms[block].update(held)
        for block in places:
            _store(index, _without(places[block], queries.postings_in_block(index.id, block, terms[block])))
        index.rows -= len(group)
        _save(index)


def repack(model: type[Indexed], space_id: str, next_number: int) -> None:
    """Make a missing index, with its postings, from the rows as they are numbered."""
    index = SpaceIndex(id=index_id(model, space_id), next_number=next_number, packed_below=next_number)
    in_space = model._default_manager.filter(space_id=space_id).values_list("number", "terms")  # type: ignore[misc]
    for start in range(0, next_number, BLOCK_SIZE):
        rows = list(in_space.filter(number__gte=start, number__lt=start + BLOCK_SIZE))
        index.rows += len(rows)
        index.total_length += sum(len(terms.split()) for _, terms in rows)
        _store(index, pack(rows))
    _save(index)


def pack(rows: Iterable[tuple[int, str]]) -> Packed:
    values: dict[tuple[str, int], list[int]] = defaultdict(list)
    for number, text in rows:
        terms = text.split()
        block, place = divmod(number, BLOCK_SIZE)
        length = min(len(terms), 0xFFFF)
        for term, count in Counter(terms).items():
            values[term, block] += (place, count if count < length else length, length)
    return {key: as_bytes(numbers) for key, numbers in values.items()}


def as_bytes(numbers: list[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}H", *numbers)


def _by_index(rows: Sequence[Indexed]) -> list[tuple[str, SpaceIndex, list[Any]]]:
    if not rows:
        return []
    model = type(rows[0])
    groups = defaultdict(list)
    for row in rows:
        groups[row.space_id].append(row)
    ids = {space_id: index_id(model, space_id) for space_id in groups}
    stored = {index.id: index for index in queries.indexes(ids.values())}
    return [(space_id, stored.get(id) or SpaceIndex(id=id), groups[space_id]) for space_id, id in ids.items()]


def _without(places: list[int], stored: list[queries.PostingsRow]) -> Packed:
    """Of one block. All its terms are sifted at once, as most have only a few postings."""
    postings = np.frombuffer(b"".join(row.packed for row in stored), POSTING)
    kept = np.flatnonzero(~np.isin(postings["place"], places, kind="table"))
    ends = np.cumsum([len(row.packed) // POSTING.itemsize for row in stored])
    bounds = [0, *(kept.searchsorted(ends) * POSTING.itemsize).tolist()]
    remaining = postings[kept].tobytes()
    return {
        (row.term, row.block): remaining[start:end] for row, (start, end) in zip(stored, pairwise(bounds), strict=True)
    }


def _store(index: SpaceIndex, postings: Packed, *, append: bool = False) -> None:
    if postings:
        index.stamp = new_stamp()
    rows = [queries.PostingsRow(index.id, term, block, packed) for (term, block), packed in sorted(postings.items())]
    queries.store_postings([row for row in rows if row.packed], append=append)
    queries.delete_postings(row for row in rows if not row.packed)


def _save(index: SpaceIndex) -> None:
    if index._state.adding:
        sql.insert([index])
    else:
        sql.update([index], _CHANGING)
