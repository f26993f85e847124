"""The index's written-out SQL, which every save and search runs.

`benchmarks/statements.py` measures what the ORM would cost in its place.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import connection

from testgraph.kernel import sql
from testgraph.kernel.locks import BUILDING_AN_INDEX
from testgraph.textindex.models import Indexed, Postings, SpaceIndex, Vector, VectorBlock

Place = tuple[str, int]  # a space and a row's number in it
Row = TypeVar("Row", bound=tuple[object, ...])


def indexes(index_ids: Iterable[str]) -> list[SpaceIndex]:
    test, ids = sql.among(index_ids)
    return sql.load(SpaceIndex, f"id {test}", [ids])


class IndexRow(NamedTuple):
    space_id: str
    id: str
    next_number: int
    packed_below: int
    rows: int
    total_length: int
    stamp: str
    pending: str  # a line for each row that is not in the postings yet: its number, then its terms


def indexes_to_search(model: type[Indexed], index_ids: Iterable[str]) -> list[IndexRow]:
    return sql.select_among(IndexRow, _indexes_statement(model), index_ids)


@cache
def _indexes_statement(model: type[Indexed]) -> str:
    space_id = f"REPLACE(i.id, ':{model.index_name}', '')"
    return f"""
        SELECT {space_id}, id, next_number, packed_below, rows, total_length, stamp, COALESCE((
            SELECT {sql.lines_of("r.number || ' ' || r.terms")} FROM {model._meta.db_table} r
            WHERE r.space_id = {space_id} AND r.number >= i.packed_below AND r.number < i.next_number), '')
        FROM textindex_spaceindex i WHERE id {{among}}
    """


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


class PlacedTerms(NamedTuple):
    space_id: str
    number: int
    terms: str


def terms_at(model: type[Indexed], places: Iterable[Place]) -> dict[Place, str]:
    return {(row.space_id, row.number): row.terms for row in _rows_at(model, places, PlacedTerms, PlacedTerms._fields)}


class NameRow(NamedTuple):
    id: str
    named_id: str
    text: str
    key: str
    terms: str
    withdrawn: bool


def names_at(model: type[Indexed], places: Iterable[Place]) -> list[NameRow]:
    return [name for name in _rows_at(model, places, NameRow, NameRow._fields) if not name.withdrawn]


class PostingsRow(NamedTuple):
    index_id: str
    term: str
    block: int
    packed: bytes


def postings(index_ids: Iterable[str], terms: Iterable[str], first_block: int, last_block: int) -> list[Any]:
    """Plain tuples, as there are many: the index's present stamp, then the columns of a `PostingsRow`."""
    index_test, ids = sql.among(index_ids)
    term_test, wanted = sql.among(terms)
    statement = f"""
        SELECT i.stamp, i.id, p.term, p.block, p.packed FROM textindex_spaceindex i CROSS JOIN textindex_postings p
        WHERE i.id {index_test} AND p.index_id = i.id AND p.term {term_test} AND p.block BETWEEN %s AND %s
    """
    return sql.select(statement, [ids, wanted, first_block, last_block])


class TermSize(NamedTuple):
    term: str
    size: int


def postings_sizes(index_ids: Iterable[str], terms: Iterable[str]) -> list[TermSize]:
    """How many bytes each term's postings take, without reading them."""
    index_test, ids = sql.among(index_ids, hidden=True)
    term_test, wanted = sql.among(terms)
    statement = f"""
        SELECT term, SUM(LENGTH(packed)) FROM textindex_postings WHERE index_id {index_test} AND term {term_test}
        GROUP BY term
    """
    return sql.select_as(TermSize, statement, [ids, wanted])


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


def index_version(name: str) -> str | None:
    rows = sql.select("SELECT value FROM textindex_indexversion WHERE name = %s", [name])
    return rows[0][0] if rows else None


# Vectors


class Stamp(NamedTuple):
    space_id: str
    block: int
    stamp: str


def stamps(space_ids: Iterable[str]) -> list[Stamp]:
    statement = "SELECT space_id, block, stamp FROM textindex_vectorblock WHERE space_id {among} ORDER BY 1, 2"
    return sql.select_among(Stamp, statement, space_ids)


def store_stamps(rows: Sequence[Stamp]) -> None:
    if rows:
        on_conflict = "ON CONFLICT (space_id, block) DO UPDATE SET stamp = excluded.stamp"
        sql.insert_rows(VectorBlock, VectorBlock._meta.concrete_fields, rows, on_conflict)


class VectorRow(NamedTuple):
    number: int
    kind: int
    group_number: int
    part: str
    packed: bytes


def vectors_between(space_id: str, first_number: int, end_number: int) -> list[VectorRow]:
    statement = f"""
        SELECT {", ".join(VectorRow._fields)} FROM textindex_vector
        WHERE space_id = %s AND number >= %s AND number < %s ORDER BY number, part
    """
    return sql.select_as(VectorRow, statement, [space_id, first_number, end_number])


def vectors_at(space_id: str, numbers: Iterable[int]) -> list[VectorRow]:
    return _rows_at(Vector, ((space_id, number) for number in numbers), VectorRow, VectorRow._fields)


class StoredVector(NamedTuple):
    space_id: str
    number: int
    digest: str
    packed: bytes


def stored_vectors(places: Iterable[Place]) -> list[StoredVector]:
    return _rows_at(Vector, places, StoredVector, StoredVector._fields)


def delete_vectors(places: Iterable[Place]) -> None:
    sql.execute_many("DELETE FROM textindex_vector WHERE space_id = %s AND number = %s", list(places))


# pgvector. The index is on an expression of the stored bytes, so the tables are the same with and without it.

_WIDEN = """
    CREATE OR REPLACE FUNCTION textindex_widen(packed bytea) RETURNS integer[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
        SELECT ARRAY(SELECT (get_byte(packed, place) # 128) - 128 FROM generate_series(0, length(packed) - 1) place)
    $$
"""


def prepare_pgvector() -> None:
    """Raises a DatabaseError if the extension is missing, too old, or not ours to create."""
    _run("CREATE EXTENSION IF NOT EXISTS vector")
    _run("SELECT '[1]'::halfvec")
    _run(_WIDEN)


def indexes_named(prefix: str) -> dict[str, bool]:
    """The indexes on the vectors whose names start so, each with whether it is finished."""
    statement = """
        SELECT c.relname, i.indisvalid FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
        WHERE i.indrelid = 'textindex_vector'::regclass AND starts_with(c.relname::text, %s)
    """
    return dict(sql.select(statement, [prefix]))


def create_nearest_index(name: str, space_id: str, dimensions: int, memory: str) -> None:
    """It replaces one that was left unfinished, unless another host is at work on it."""
    database: Any = connection
    for_building = database.configured(
        statement_timeout="0",
        maintenance_work_mem=memory,  # the build is many times slower once the graph does not fit
        max_parallel_maintenance_workers="0",  # they need that much shared memory, which containers lack
    )
    with database.lock_across_transactions(BUILDING_AN_INDEX, wait=False) as is_ours, for_building:
        if is_ours and not indexes_named(name).get(name):
            drop_index(name)
            _run(
                f"CREATE INDEX CONCURRENTLY {name} ON textindex_vector "
                f"USING hnsw (({_as_halfvec(dimensions)}) halfvec_cosine_ops) WHERE {_indexed_rows(space_id)}"
            )


def drop_index(name: str) -> None:
    _run(f"DROP INDEX CONCURRENTLY IF EXISTS {name}")


def nearest_numbers(space_id: str, vector: list[float], count: int) -> list[int]:
    """Call it in a transaction."""
    # With poor statistics, the planner would sooner convert and sort every vector than use the index.
    sql.select("SELECT set_config('enable_sort', 'off', true), set_config('hnsw.ef_search', '1000', true)")
    statement = f"""
        SELECT number FROM textindex_vector WHERE {_indexed_rows(space_id)}
        ORDER BY {_as_halfvec(len(vector))} <=> %s::halfvec LIMIT {count}
    """
    numbers = [number for (number,) in sql.select(statement, [str(vector)])]
    _run("SET LOCAL enable_sort TO DEFAULT")
    return numbers


def _as_halfvec(dimensions: int) -> str:
    return f"textindex_widen(packed)::halfvec({dimensions})"


def _indexed_rows(space_id: str) -> str:
    """Written out, or the planner cannot tell that the index applies. Thousands of equal labels would clog it."""
    quoted = space_id.replace("'", "''")
    return f"space_id = '{quoted}' AND kind <> {Vector.Kind.LABEL.value}"


def _run(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)


def _rows_at(
    model: type[Indexed] | type[Vector], places: Iterable[Place], row_type: type[Row], columns: Sequence[str]
) -> list[Row]:
    numbers = defaultdict(list)
    for space_id, number in places:
        numbers[space_id].append(number)
    rows = []
    for space_id, wanted in numbers.items():
        test, values = sql.among(wanted)
        statement = f"SELECT {', '.join(columns)} FROM {model._meta.db_table} WHERE space_id = %s AND number {test}"
        rows += sql.select_as(row_type, statement, [space_id, values])
    return rows
