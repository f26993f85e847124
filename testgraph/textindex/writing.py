"""Keeping the index: new rows wait unfiled, and are packed into the postings fifty or so at a time.

The caller holds the lock of the rows' space, and the index changes in the caller's transaction.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from django.db import connection

from testgraph.kernel import sql
from testgraph.textindex.models import Indexed, Postings, Shelf

BLOCK_SIZE = 4096
MAX_UNFILED_ROWS = 48
MAX_UNFILED_LENGTH = 20_000
POSTING = np.dtype([("place", "<u2"), ("count", "<u2"), ("length", "<u2")])
_COUNTERS = ["next_number", "filed_below", "unfiled_length", "rows", "total_length"]
Packed = dict[tuple[str, int], bytes]


def shelf_id(model: type[Indexed], space_id: str) -> str:
    return f"{space_id}:{model.shelf_name}"


def load_shelves(model: type[Indexed], space_ids: Iterable[str]) -> dict[str, Shelf]:
    spaces = {shelf_id(model, space_id): space_id for space_id in space_ids}
    test, ids = sql.among(spaces)
    rows = sql.select(f"SELECT id, {', '.join(_COUNTERS)} FROM textindex_shelf WHERE id {test}", [ids])
    return {spaces[row[0]]: Shelf.from_db("default", ["id", *_COUNTERS], row) for row in rows}


def unfiled_rows(model: type[Indexed], space_id: str, shelf: Shelf) -> list[tuple[int, str]]:
    if shelf.filed_below == shelf.next_number:
        return []
    statement = f"SELECT number, terms FROM {model._meta.db_table} WHERE space_id = %s AND number >= %s"
    return sql.select(statement, [space_id, shelf.filed_below])


def shelve(rows: Sequence[Indexed]) -> None:
    """Number rows whose `terms` are set. Call it just before inserting them."""
    for space_id, shelf, group in _by_shelf(rows):
        waiting = shelf.next_number - shelf.filed_below + len(group)
        length = sum(len(row.terms.split()) for row in group)
        must_file = waiting >= MAX_UNFILED_ROWS or shelf.unfiled_length + length >= MAX_UNFILED_LENGTH
        earlier = unfiled_rows(type(group[0]), space_id, shelf) if must_file else []
        for row in group:
            row.number, shelf.next_number = shelf.next_number, shelf.next_number + 1
        shelf.rows += len(group)
        shelf.total_length += length
        shelf.unfiled_length += length
        if must_file:
            _store(shelf, pack([*earlier, *((row.number, row.terms) for row in group)]), append=True)
            shelf.filed_below, shelf.unfiled_length = shelf.next_number, 0
        _save(shelf)


def unshelve(rows: Sequence[Indexed]) -> None:
    """Take rows out of the postings. The caller deletes or renumbers them."""
    for _, shelf, group in _by_shelf(rows):
        removals = pack((row.number, row.terms) for row in group if row.number < shelf.filed_below)
        remaining = {}
        for key, packed in _read(shelf, removals).items():
            postings, gone = np.frombuffer(packed, POSTING), np.frombuffer(removals[key], POSTING)
            remaining[key] = postings[~np.isin(postings["place"], gone["place"], kind="table")].tobytes()
        _store(shelf, remaining)
        shelf.rows -= len(group)
        shelf.total_length -= sum(len(row.terms.split()) for row in group)
        _save(shelf)


def refile(model: type[Indexed], space_id: str, next_number: int) -> None:
    """Make a missing shelf, with its postings, from the rows as they are numbered."""
    shelf = Shelf(id=shelf_id(model, space_id), next_number=next_number, filed_below=next_number)
    statement = f"SELECT number, terms FROM {model._meta.db_table} WHERE space_id = %s AND number >= %s AND number < %s"
    for start in range(0, next_number, BLOCK_SIZE):
        rows: list[Any] = sql.select(statement, [space_id, start, start + BLOCK_SIZE])
        shelf.rows += len(rows)
        shelf.total_length += sum(len(terms.split()) for _, terms in rows)
        _store(shelf, pack(rows))
    _save(shelf)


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


def _by_shelf(rows: Sequence[Indexed]) -> list[tuple[str, Shelf, list[Any]]]:
    if not rows:
        return []
    model = type(rows[0])
    groups = defaultdict(list)
    for row in rows:
        groups[row.space_id].append(row)
    shelves = load_shelves(model, groups)
    return [(space, shelves.get(space) or Shelf(id=shelf_id(model, space)), group) for space, group in groups.items()]


def _read(shelf: Shelf, wanted: Packed) -> Packed:
    stored: Packed = {}
    for block in {block for _, block in wanted}:
        test, terms = sql.among(term for term, in_block in wanted if in_block == block)
        statement = f"SELECT term, packed FROM textindex_postings WHERE shelf_id = %s AND block = %s AND term {test}"
        stored |= {(term, block): bytes(packed) for term, packed in sql.select(statement, [shelf.id, block, terms])}
    return stored


def _store(shelf: Shelf, postings: Packed, *, append: bool = False) -> None:
    table = Postings._meta.db_table
    joined = f"CAST({table}.packed || excluded.packed AS {Postings._meta.get_field('packed').db_type(connection)})"
    sql.insert_rows(
        Postings,
        Postings._meta.concrete_fields,
        [(shelf.id, *key, packed) for key, packed in sorted(postings.items()) if packed],
        f"ON CONFLICT (shelf_id, term, block) DO UPDATE SET packed = {joined if append else 'excluded.packed'}",
    )
    sql.execute_many(
        f"DELETE FROM {table} WHERE shelf_id = %s AND term = %s AND block = %s",
        [(shelf.id, *key) for key, packed in postings.items() if not packed],
    )


def _save(shelf: Shelf) -> None:
    if shelf._state.adding:
        sql.insert([shelf])
    else:
        sql.update([shelf], _COUNTERS)
