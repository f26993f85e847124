"""The index's written-out SQL, which every save and search runs.

`benchmarks/statements.py` measures what the ORM would cost in its place.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from django.db import connection

from testgraph.kernel import sql
from testgraph.textindex.models import Indexed, Postings, SpaceIndex

Place = tuple[str, int]  # a space and a row's number in it
Row = TypeVar("Row", bound=tuple[object, ...])


def indexes(index_ids: Iterable[str]) -> list[SpaceIndex]:
    test, ids = sql.among(index_ids)
    return sql.load(SpaceIndex, f"id {test}", [ids])


class TermsRow(NamedTuple):
    number: int
    terms: str


def terms_from(model: type[Indexed], space_id: str, first_number: int) -> list[TermsRow]:
    statement = f"SELECT number, terms FROM {model._meta.db_table} WHERE space_id = %s AND number >= %s"
    return sql.select_as(TermsRow, statement, [space_id, first_number])


class PlacedId(NamedTuple):
    space_id: str
    number: int
    id: str


def ids_at(model: type[Indexed], places: Iterable[Place]) -> dict[Place, str]:
    return {(row.space_id, row.number): row.id for row in _rows_at(model, places, PlacedId, PlacedId._fields)}


class NameRow(NamedTuple):
    id: str
    named_id: str
    text: str
    key: str
    terms: str


def names_at(model: type[Indexed], places: Iterable[Place]) -> list[NameRow]:
    return _rows_at(model, places, NameRow, NameRow._fields)


class PostingsRow(NamedTuple):
    index_id: str
    term: str
    block: int
    packed: bytes


def postings(index_ids: Iterable[str], terms: Iterable[str]) -> list[PostingsRow]:
    index_test, ids = sql.among(index_ids)
    term_test, wanted = sql.among(terms)
    statement = f"""
        SELECT index_id, term, block, packed FROM textindex_postings WHERE index_id {index_test} AND term {term_test}
    """
    return sql.select_as(PostingsRow, statement, [ids, wanted])


def postings_in_block(index_id: str, block: int, terms: Iterable[str]) -> list[PostingsRow]:
    test, wanted = sql.among(terms)
    statement = f"""
        SELECT index_id, term, block, packed FROM textindex_postings WHERE index_id = %s AND block = %s AND term {test}
    """
    return sql.select_as(PostingsRow, statement, [index_id, block, wanted])


def store_postings(rows: Sequence[PostingsRow], *, append: bool) -> None:
    """With `append`, the bytes go after those that are stored. Otherwise they replace them."""
    packed = "excluded.packed"
    if append:
        binary = Postings._meta.get_field("packed").db_type(connection)
        packed = f"CAST(textindex_postings.packed || excluded.packed AS {binary})"
    on_conflict = f"ON CONFLICT (index_id, term, block) DO UPDATE SET packed = {packed}"
    sql.insert_rows(Postings, Postings._meta.concrete_fields, rows, on_conflict)


def delete_postings(rows: Iterable[PostingsRow]) -> None:
    statement = "DELETE FROM textindex_postings WHERE index_id = %s AND term = %s AND block = %s"
    sql.execute_many(statement, [(row.index_id, row.term, row.block) for row in rows])


def _rows_at(model: type[Indexed], places: Iterable[Place], row_type: type[Row], columns: Sequence[str]) -> list[Row]:
    numbers = defaultdict(list)
    for space_id, number in places:
        numbers[space_id].append(number)
    rows = []
    for space_id, wanted in numbers.items():
        test, values = sql.among(wanted)
        statement = f"SELECT {', '.join(columns)} FROM {model._meta.db_table} WHERE space_id = %s AND number {test}"
        rows += sql.select_as(row_type, statement, [space_id, values])
    return rows
