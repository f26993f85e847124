"""Keeping the index: new rows are pending at first, and are packed into the postings fifty or so at a time.

The caller holds the lock of the rows' space, and the index changes in the caller's transaction.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from django.db import connection

from testgraph.kernel import sql
from testgraph.textindex.models import Indexed, Postings, SpaceIndex

BLOCK_SIZE = 4096
MAX_PENDING_ROWS = 48
MAX_PENDING_LENGTH = 20_000
POSTING = np.dtype([("place", "<u2"), ("count", "<u2"), ("length", "<u2")])
_COUNTERS = ["next_number", "packed_below", "pending_length", "rows", "total_length"]
Packed = dict[tuple[str, int], bytes]


def index_id(model: type[Indexed], space_id: str) -> str:
    return f"{space_id}:{model.index_name}"


def load_indexes(model: type[Indexed], space_ids: Iterable[str]) -> dict[str, SpaceIndex]:
    spaces = {index_id(model, space_id): space_id for space_id in space_ids}
    test, ids = sql.among(spaces)
    rows = sql.select(f"SELECT id, {', '.join(_COUNTERS)} FROM textindex_spaceindex WHERE id {test}", [ids])
    return {spaces[row[0]]: SpaceIndex.from_db("default", ["id", *_COUNTERS], row) for row in rows}


def pending_rows(model: type[Indexed], space_id: str, index: SpaceIndex) -> list[tuple[int, str]]:
    if index.packed_below == index.next_number:
        return []
    statement = f"SELECT number, terms FROM {model._meta.db_table} WHERE space_id = %s AND number >= %s"
    return sql.select(statement, [space_id, index.packed_below])


def add_to_index(rows: Sequence[Indexed]) -> None:
    """Number rows whose `terms` are set. Call it just before inserting them."""
    for space_id, index, group in _by_index(rows):
        waiting = index.next_number - index.packed_below + len(group)
        length = sum(len(row.terms.split()) for row in group)
        must_pack = waiting >= MAX_PENDING_ROWS or index.pending_length + length >= MAX_PENDING_LENGTH
        earlier = pending_rows(type(group[0]), space_id, index) if must_pack else []
        for row in group:
            row.number, index.next_number = index.next_number, index.next_number + 1
        index.rows += len(group)
        index.total_length += length
        index.pending_length += length
        if must_pack:
            _store(index, pack([*earlier, *((row.number, row.terms) for row in group)]), append=True)
            index.packed_below, index.pending_length = index.next_number, 0
        _save(index)


def remove_from_index(rows: Sequence[Indexed]) -> None:
    """Take rows out of the postings. The caller deletes or renumbers them."""
    for _, index, group in _by_index(rows):
        removals = pack((row.number, row.terms) for row in group if row.number < index.packed_below)
        remaining = {}
        for key, packed in _read(index, removals).items():
            postings, gone = np.frombuffer(packed, POSTING), np.frombuffer(removals[key], POSTING)
            remaining[key] = postings[~np.isin(postings["place"], gone["place"], kind="table")].tobytes()
        _store(index, remaining)
        index.rows -= len(group)
        index.total_length -= sum(len(row.terms.split()) for row in group)
        _save(index)


def repack(model: type[Indexed], space_id: str, next_number: int) -> None:
    """Make a missing index, with its postings, from the rows as they are numbered."""
    index = SpaceIndex(id=index_id(model, space_id), next_number=next_number, packed_below=next_number)
    statement = f"SELECT number, terms FROM {model._meta.db_table} WHERE space_id = %s AND number >= %s AND number < %s"
    for start in range(0, next_number, BLOCK_SIZE):
        rows: list[Any] = sql.select(statement, [space_id, start, start + BLOCK_SIZE])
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
    indexes = load_indexes(model, groups)
    return [
        (space, indexes.get(space) or SpaceIndex(id=index_id(model, space)), group) for space, group in groups.items()
    ]


def _read(index: SpaceIndex, wanted: Packed) -> Packed:
    stored: Packed = {}
    for block in {block for _, block in wanted}:
        test, terms = sql.among(term for term, in_block in wanted if in_block == block)
        statement = f"SELECT term, packed FROM textindex_postings WHERE index_id = %s AND block = %s AND term {test}"
        stored |= {(term, block): bytes(packed) for term, packed in sql.select(statement, [index.id, block, terms])}
    return stored


def _store(index: SpaceIndex, postings: Packed, *, append: bool = False) -> None:
    table = Postings._meta.db_table
    joined = f"CAST({table}.packed || excluded.packed AS {Postings._meta.get_field('packed').db_type(connection)})"
    sql.insert_rows(
        Postings,
        Postings._meta.concrete_fields,
        [(index.id, *key, packed) for key, packed in sorted(postings.items()) if packed],
        f"ON CONFLICT (index_id, term, block) DO UPDATE SET packed = {joined if append else 'excluded.packed'}",
    )
    sql.execute_many(
        f"DELETE FROM {table} WHERE index_id = %s AND term = %s AND block = %s",
        [(index.id, *key) for key, packed in postings.items() if not packed],
    )


def _save(index: SpaceIndex) -> None:
    if index._state.adding:
        sql.insert([index])
    else:
        sql.update([index], _COUNTERS)
