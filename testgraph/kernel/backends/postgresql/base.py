"""PostgreSQL, directly or through a pooler such as PgBouncer.

A pooler refuses settings at start-up, and may give each transaction another session. So behind one nothing is kept in
the session: no setting, prepared statement, cursor or lock. A pooler does not tell its mode, so all are treated alike.
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from django.db.backends.postgresql import base
from psycopg import IsolationLevel, pq

from testgraph.kernel.backends.cursors import KeepsACursor

# A prepared plan that was made while a table was small is kept while it grows, so it must not be a scan.
SETTINGS = {"statement_timeout": "60s", "jit": "off", "enable_seqscan": "off"}


class DatabaseWrapper(KeepsACursor, base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        options = self.settings_dict["OPTIONS"].get("options") or os.environ.get("PGOPTIONS", "")
        chosen_by_operator = options.replace("-", "_").lower()
        self.own_settings = {name: value for name, value in SETTINGS.items() if f"{name}=" not in chosen_by_operator}
        self.is_behind_pooler = False
        self.commits_begun = 0
        self._losses_closed = 0

    @property
    def losses(self) -> int:
        """How often the connection has been found dead."""
        return self._losses_closed + bool(self.connection and self.connection.broken)

    def init_connection_state(self) -> None:
        # A pooler makes up the process id that it announces, since it has no one process to name.
        [process_id] = self.connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
        self.is_behind_pooler = process_id != self.connection.info.backend_pid
        if self.is_behind_pooler:
            self.connection.prepare_threshold = None
        else:
            self._apply_settings("SESSION")
        super().init_connection_state()

    def cursor_to_keep(self) -> Any:
        cursor = self.cursor()
        cursor.cursor.format = pq.Format.BINARY  # as text, postings and vectors are twice as long
        return cursor

    @contextmanager
    def only_reading(self) -> Iterator[None]:
        """Around a transaction, which then sees one snapshot. Its BEGIN says so, which saves a round trip."""
        self.close_if_health_check_failed()
        self.ensure_connection()
        raw = self.connection
        with self.wrap_database_errors:
            usual, raw.isolation_level, raw.read_only = raw.isolation_level, IsolationLevel.REPEATABLE_READ, True
        try:
            yield
        finally:
            if not raw.closed:
                raw.isolation_level, raw.read_only = usual, None

    def chunked_cursor(self) -> Any:
        self.ensure_connection()
        if self.is_behind_pooler and not self.in_atomic_block:
            return self.cursor()
        return super().chunked_cursor()

    @contextmanager
    def configured(self, **settings: str) -> Iterator[None]:
        """Other settings for a block. Behind a pooler they reach only the statements in a transaction."""
        usual = self.own_settings
        self.close()
        self.own_settings = usual | settings
        try:
            yield
        finally:
            self.own_settings = usual
            self.close()

    @contextmanager
    def lock_across_transactions(self, number: int, *, wait: bool) -> Iterator[bool]:
        """Says whether it got the lock. A transaction on a second connection holds it, which suits a pooler too."""
        function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
        with self.wrap_database_errors:
            holder: Any = self.Database.connect(**self.get_connection_params())
        with closing(holder):
            with self.wrap_database_errors:
                holder.execute("SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0")
                # With a parameter the statement would keep its snapshot, which CREATE INDEX CONCURRENTLY waits for.
                [answer] = holder.execute(f"SELECT {function}(0, {number:d})").fetchone()
            yield wait or answer

    def _set_autocommit(self, autocommit: bool) -> None:
        super()._set_autocommit(autocommit)  # type: ignore[misc]
        if self.is_behind_pooler and not autocommit:
            try:
                with self.wrap_database_errors:
                    self._apply_settings("LOCAL")
            except BaseException:
                self.close()  # Django does not know yet that a transaction has begun
                raise

    def _commit(self) -> None:
        self.commits_begun += 1
        super()._commit()  # type: ignore[misc]

    def _close(self) -> None:
        self._losses_closed = self.losses
        super()._close()  # type: ignore[misc]

    def _apply_settings(self, scope: str) -> None:
        statements = [f"SET {scope} {name} = '{value}'" for name, value in self.own_settings.items()]
        self.connection.execute("; ".join(statements), prepare=False)
