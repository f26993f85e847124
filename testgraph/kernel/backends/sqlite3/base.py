"""SQLite, with no checkpoint while another connection writes.

From 3.7.0 to 3.51.2, apart from 3.44.6 and 3.50.7, a checkpoint can miss that another connection has just restarted the
write-ahead log. A later checkpoint then skips committed pages (https://sqlite.org/wal.html#walresetbug). SQLite's write
lock does not prevent it: a commit gives that up before its automatic checkpoint. So every statement that may write,
which includes a PRAGMA, takes a turn, and keeps it until its commit has returned.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from typing import IO, Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from testgraph.kernel.backends.cursors import KeepsACursor
from testgraph.kernel.backends.sqlite3.turns import take_turn
from testgraph.kernel.backends.statements import may_write


class DatabaseWrapper(KeepsACursor, base.DatabaseWrapper):
    transaction_mode: str | None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._turn: IO[bytes] | None = None
        self._waits = True
        self.execute_wrappers.append(self._in_turn)

    def cursor_to_keep(self) -> Any:
        cursor = self.cursor()
        cursor.cursor.convert_query = _with_question_marks
        return cursor

    @contextmanager
    def only_reading(self) -> Iterator[None]:
        """Around a transaction, which then takes no lock."""
        self.ensure_connection()
        usual, self.transaction_mode = self.transaction_mode, "DEFERRED"
        try:
            yield
        finally:
            self.transaction_mode = usual

    @contextmanager
    def without_syncing(self) -> Iterator[None]:
        """Around a transaction, which a power cut may then undo. The next usual commit makes it durable."""
        self.ensure_connection()
        (raw := self.connection).execute("PRAGMA synchronous = NORMAL")
        try:
            yield
        finally:
            if self.connection is raw:
                raw.execute("PRAGMA synchronous = FULL")

    @contextmanager
    def without_waiting(self, busy: type[Exception]) -> Iterator[None]:
        self.ensure_connection()
        raw, self._waits = self.connection, False
        raw.execute("PRAGMA busy_timeout = 0")  # another program takes no turn
        try:
            yield
        except OperationalError as error:
            if "database is locked" not in str(error):
                raise
            raise busy from None
        finally:
            self._waits = True
            raw.execute(f"PRAGMA busy_timeout = {self.settings_dict['OPTIONS']['timeout'] * 1000}")

    def _in_turn(self, execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
        cursor = context["cursor"]
        if isinstance(cursor.cursor, _Finished):
            cursor.cursor = cursor.cursor.original
        if self._turn or not may_write(sql):
            return execute(sql, params, many, context)
        with self.wrap_database_errors:
            patience = self.settings_dict["OPTIONS"]["timeout"] if self._waits else 0
            self._turn = take_turn(str(self.settings_dict["NAME"]), patience)
            try:
                execute(sql, params, many, context)
                if not self.connection.in_transaction:  # INSERT ... RETURNING commits only as its last row is read
                    cursor.cursor = _Finished(cursor.cursor)
                return cursor.cursor
            finally:
                self._end_turn_unless_in_transaction()

    def _commit(self) -> None:
        try:
            super()._commit()  # type: ignore[misc]
        finally:
            self._end_turn_unless_in_transaction()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._end_turn_unless_in_transaction()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _end_turn_unless_in_transaction(self) -> None:
        if self._turn and not self.connection.in_transaction:
            self._end_turn()

    def _end_turn(self) -> None:
        if self._turn:
            self._turn.close()
            self._turn = None


@lru_cache(maxsize=500)
def _with_question_marks(statement: str, param_names: None = None) -> str:
    return base.SQLiteCursorWrapper.convert_query(None, statement)  # type: ignore[arg-type]


class _Finished:
    """A cursor whose statement has been run to its end, with the rows that it gave."""

    def __init__(self, original: Any) -> None:
        self.original = original
        self.rows = iter(original.fetchall())

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)

    def __iter__(self) -> Iterator[Any]:
        return self.rows

    def fetchone(self) -> Any:
        return next(self.rows, None)

    def fetchmany(self, size: int = 1) -> list[Any]:
        return list(islice(self.rows, size))

    def fetchall(self) -> list[Any]:
        return list(self.rows)
