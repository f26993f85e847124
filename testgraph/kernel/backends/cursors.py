"""One cursor for all the written-out SQL of a connection. Making one takes as long as a simple statement."""

from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper


class KeepsACursor(BaseDatabaseWrapper):
    _kept: Any = None
    _kept_for: object = None

    def kept_cursor(self) -> Any:
        """The caller reads all its rows before anything else runs, and does not close it."""
        self.close_if_health_check_failed()
        if self._kept_for != (self.connection, self.queries_logged):
            self._kept = self.cursor_to_keep()
            self._kept_for = self.connection, self.queries_logged
        return self._kept

    def cursor_to_keep(self) -> Any:
        return self.cursor()
