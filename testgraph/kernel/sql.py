"""Statements that the ORM builds too slowly for the write path, which runs a dozen of them per call."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from django.db import connections, models
from django.db.models.base import ModelState

T = TypeVar("T")
Row = TypeVar("Row", bound=tuple[Any, ...])
M = TypeVar("M", bound=models.Model)
FEW_VALUES = 64
_waiting: ContextVar[list[tuple[str, Sequence[Any]]] | None] = ContextVar("waiting", default=None)
# Given a statement, its parameters and its number of columns, the rows if they have been read ahead.
Answer = Callable[[str, Sequence[Any], int], list[Any] | None]
known_rows: ContextVar[Answer | None] = ContextVar("known_rows", default=None)


@cache
def on_sqlite() -> bool:
    return connections["default"].vendor == "sqlite"


def lines_of(expression: str) -> str:
    """The aggregate that joins texts with line breaks."""
    return f"{'group_concat' if on_sqlite() else 'string_agg'}({expression}, '\n')"


def among(values: Iterable[Any], *, hidden: bool = False) -> tuple[str, Any]:
    """The SQL after a column that tests it against any number of values, and its one parameter.

    With `hidden`, PostgreSQL does not look at a single value either, and so keeps one plan for the statement.
    """
    if len(values := list(values)) == 1 and not hidden:
        return "= %s", values[0]
    if on_sqlite():
        return "IN (SELECT value FROM json_each(%s))", json.dumps(values)
    if 0 < len(values) <= FEW_VALUES:  # hidden in a subquery, or PostgreSQL would plan again for each list
        array = "bigint[]" if isinstance(values[0], int) else "text[]"
        return f"= ANY((SELECT %s::{array})::{array})", _as_array(values)
    return "= ANY(%s)", values


def _as_array(values: list[Any]) -> Any:
    """psycopg writes a list out slowly. A JSON list without escapes differs from an array only in its brackets."""
    text = json.dumps(values)
    return values if "\\" in text else f"{{{text[1:-1]}}}"


class Among(models.Lookup):
    """`column__among=values` is `__in` without the limit on the number of parameters."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, params = self.process_lhs(compiler, connection)
        test, values = among(self.rhs)
        return f"{column} {test}", (*params, values)


class Within(Among):
    """The same test, for a column that only sifts rows. SQLite plans without statistics, and might search by it."""

    lookup_name = "within"

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        test, params = self.as_sql(compiler, connection)
        return f"+{test}", params


def select(statement: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    cursor = _cursor()
    cursor.execute(statement, params)
    return cursor.fetchall()


def select_as(row_type: type[Row], statement: str, params: Sequence[Any] = ()) -> list[Row]:
    """The rows as named tuples, whose fields are in the order of the statement's columns."""
    named: Any = row_type
    rows = answer(statement, params, len(named._fields)) if (answer := known_rows.get()) else None
    return list(map(named._make, select(statement, params) if rows is None else rows))


def select_among(row_type: type[Row], statement: str, values: Iterable[Any]) -> list[Row]:
    """For a statement whose only parameter is a list of values, tested wherever it says `{among}`."""
    if not (values := list(values)):
        return []
    test, parameter = among(values)
    return select_as(row_type, statement.format(among=test), [parameter] * statement.count("{among}"))


def select_in_spaces(row_type: type[Row], statement: str, values: Iterable[Any], space_ids: Iterable[str]) -> list[Row]:
    """As `select_among`, for a statement that says `{among}` once, and then `{spaces}`."""
    if not (values := list(values)):
        return []
    (test, wanted), (space_test, spaces) = among(values), among(space_ids)
    return select_as(row_type, statement.format(among=test, spaces=space_test), [wanted, spaces])


def build(model: type[M], values: dict[str, Any]) -> M:
    """`model(**values)` for values given by column, at a tenth of the cost."""
    fixed, made = _defaults_of(model)
    row = model.__new__(model)
    row.__dict__.update(fixed, _state=ModelState())
    row.__dict__.update({name: make() for name, make in made.items()}, **values)
    if len(row.__dict__) > len(fixed) + 1:
        raise TypeError(f"{model.__name__} has no column {values.keys() - fixed.keys()}")
    return row


def load(model: type[M], condition: str, params: Sequence[Any]) -> list[M]:
    """`filter` for a condition that is written out. Not for a model with a JSON column."""
    names, times = _columns_of(model)
    rows = select(f'SELECT {", ".join(names)} FROM "{model._meta.db_table}" WHERE {condition}', params)
    loaded = [model.from_db("default", names, row) for row in rows]
    if on_sqlite():  # which gives times without their zone
        for values in map(vars, loaded):
            for name in times:
                values[name] = values[name] and values[name].replace(tzinfo=UTC)
    return loaded


@contextmanager
def together() -> Iterator[None]:
    """For a block that only inserts and updates, each row once. PostgreSQL gets it all in one round trip."""
    waiting: list[tuple[str, Sequence[Any]]] = []
    token = _waiting.set(None if on_sqlite() else waiting)
    try:
        yield
    finally:
        _waiting.reset(token)
    if waiting:
        parts = ", ".join(f"part{number} AS ({statement})" for number, (statement, _) in enumerate(waiting))
        execute_many(f"WITH {parts} SELECT", [[value for _, values in waiting for value in values]])


def execute_many(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    if len(rows) == 1 and (waiting := _waiting.get()) is not None:
        waiting.append((statement, rows[0]))
        return
    if len(rows) == 1:
        _cursor().execute(statement, rows[0])
    elif rows:
        _cursor().executemany(statement, rows)


def insert_rows(
    model: type[models.Model], fields: Sequence[Any], rows: Sequence[Sequence[Any]], tail: str = ""
) -> None:
    """Values that are ready for the database. PostgreSQL takes many rows far faster as one array per column."""
    many = len(rows) > 1 and not on_sqlite()
    statement = _insert_statement(model, tuple(field.name for field in fields), as_arrays=many)
    execute_many(f"{statement} {tail}", [list(map(list, zip(*rows, strict=True)))] if many else rows)


def insert(rows: Sequence[models.Model], *, ignore_conflicts: bool = False) -> None:
    """`bulk_create` for rows of one model, several times faster. Automatic ids are not read back."""
    if not rows:
        return
    fields = _given_fields(type(rows[0]))
    insert_rows(type(rows[0]), fields, _values(rows, fields), "ON CONFLICT DO NOTHING" if ignore_conflicts else "")
    for row in rows:
        row._state.adding, row._state.db = False, "default"


def copy(rows: Sequence[models.Model]) -> None:
    """Insert rows of another database exactly: `bulk_create` would stamp automatic times anew."""
    connection, fields = connections["default"], rows[0]._meta.concrete_fields
    values = [[field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields] for row in rows]
    insert_rows(type(rows[0]), fields, values)


def update(rows: Sequence[models.Model], field_names: Sequence[str]) -> None:
    if not rows:
        return
    meta = rows[0]._meta
    fields: list[Any] = [meta.get_field(name) for name in field_names]
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    statement = f'UPDATE "{meta.db_table}" SET {assignments} WHERE "{meta.pk.column}" = %s'
    execute_many(statement, _values(rows, [*fields, meta.pk]))


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def in_batches(rows: "models.QuerySet[M]", size: int = 500) -> Iterator[list[M]]:
    """A query's rows in primary key order. No cursor stays open, so each batch may have its own transaction."""
    rows = rows.order_by("pk")
    batch = list(rows[:size])
    while batch:
        yield batch
        batch = list(rows.filter(pk__gt=batch[-1].pk)[:size]) if len(batch) == size else []


def _cursor() -> Any:
    return connections["default"].kept_cursor()  # type: ignore[attr-defined]


@cache
def _defaults_of(model: type[models.Model]) -> tuple[dict[str, Any], dict[str, Any]]:
    fields = model._meta.concrete_fields
    made = {field.attname: field.default for field in fields if field.has_default() and callable(field.default)}
    return {field.attname: field.get_default() for field in fields}, made


@cache
def _columns_of(model: type[models.Model]) -> tuple[list[str], list[str]]:
    fields = model._meta.concrete_fields
    return [f.attname for f in fields], [f.attname for f in fields if isinstance(f, models.DateTimeField)]


@cache
def _given_fields(model: type[models.Model]) -> list[Any]:
    return [field for field in model._meta.concrete_fields if not isinstance(field, models.AutoField)]


@cache
def _insert_statement(model: type[models.Model], names: tuple[str, ...], *, as_arrays: bool) -> str:
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    head = f'INSERT INTO "{model._meta.db_table}" ({columns})'
    if not as_arrays:
        return f"{head} VALUES ({', '.join(['%s'] * len(fields))})"
    types = (field.cast_db_type(connections["default"]).split("(")[0] for field in fields)
    return f"{head} SELECT * FROM unnest({', '.join(f'%b::{name}[]' for name in types)})"


def _values(rows: Sequence[models.Model], fields: Sequence[Any]) -> list[list[Any]]:
    connection = connections["default"]
    names = [field.attname for field in fields]
    table = [[values[name] for name in names] for values in map(vars, rows)]
    for position, field in enumerate(fields):
        if isinstance(field, (models.DateTimeField, models.JSONField)):
            previous = prepared = None
            for values in table:
                if values[position] is not previous:  # the rows of one write share their time
                    previous, prepared = values[position], field.get_db_prep_save(values[position], connection)
                values[position] = prepared
    return table
