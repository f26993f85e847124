"""Statements that the ORM builds too slowly for the write path, which runs a dozen of them per call."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from django.db import connections, models

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)


def among(values: Iterable[Any]) -> tuple[str, Any]:
    """The SQL after a column that tests it against any number of values, and its one parameter."""
    if connections["default"].vendor == "postgresql":
        return "= ANY(%s)", list(values)
    return "IN (SELECT value FROM json_each(%s))", json.dumps(list(values))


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
    with connections["default"].cursor() as cursor:
        cursor.execute(statement, params)
        return cursor.fetchall()


def execute_many(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    with connections["default"].cursor() as cursor:
        if len(rows) == 1:
            cursor.execute(statement, rows[0])
        elif rows:
            cursor.executemany(statement, rows)


def insert(rows: Sequence[models.Model], *, ignore_conflicts: bool = False) -> None:
    """`bulk_create` for rows of one model, several times faster. Automatic ids are not read back."""
    if not rows:
        return
    statement, fields = _insert_statement(type(rows[0]))
    execute_many(statement + (" ON CONFLICT DO NOTHING" if ignore_conflicts else ""), _values(rows, fields))
    for row in rows:
        row._state.adding, row._state.db = False, "default"


def copy(rows: Sequence[models.Model]) -> None:
    """Insert rows of another database exactly: `bulk_create` would stamp automatic times anew."""
    connection, fields = connections["default"], rows[0]._meta.concrete_fields
    values = [[field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields] for row in rows]
    execute_many(_insert_into(type(rows[0]), fields), values)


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


@cache
def _insert_statement(model: type[models.Model]) -> tuple[str, list[Any]]:
    fields = [field for field in model._meta.concrete_fields if not isinstance(field, models.AutoField)]
    return _insert_into(model, fields), fields


def _insert_into(model: type[models.Model], fields: Sequence[Any]) -> str:
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({", ".join(["%s"] * len(fields))})'


def _values(rows: Sequence[models.Model], fields: Sequence[Any]) -> list[list[Any]]:
    connection = connections["default"]
    names = [field.attname for field in fields]
    table = [[row.__dict__[name] for name in names] for row in rows]
    for position, field in enumerate(fields):
        if isinstance(field, (models.DateTimeField, models.JSONField)):
            previous = prepared = None
            for values in table:
                if values[position] is not previous:  # the rows of one write share their time
                    previous, prepared = values[position], field.get_db_prep_save(values[position], connection)
                values[position] = prepared
    return table
