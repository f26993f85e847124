"""What each call showed to whom. Blindness rests on it, so it is on disk before the reply leaves."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from django.conf import settings
from django.db import OperationalError, connections, transaction
from django.utils import timezone

from testgraph.kernel import journal, locks, queries, sql
from testgraph.kernel.models import Call, Sighting, Use
from testgraph.kernel.principal import Principal
from testgraph.kernel.rates import check_window

RATE_WINDOW = timedelta(minutes=1)


class Entry(NamedTuple):
    connection_id: str
    account_id: str
    at: str
    operation: str
    outcome: str
    shown: list[str]
    receipt_id: str = ""
    asked: str = ""
    used: Iterable[str] = ()


def log_call(
    principal: Principal, operation: str, outcome: str, shown: set[str], receipt_id: str = "", asked: str = ""
) -> None:
    """In a write's own transaction."""
    _store(_entry(principal, operation, outcome, shown)._replace(receipt_id=receipt_id, asked=asked))


def log_read(
    principal: Principal, operation: str, outcome: str, shown: set[str], asked: str = "", *, is_relied_on: bool = False
) -> None:
    """It waits for no writer."""
    used = sorted(id for id in shown - {asked} if id.startswith("clm_")) if is_relied_on else []
    entry = _entry(principal, operation, outcome, shown)._replace(asked=asked, used=used)
    try:
        with locks.log_transaction(durable=bool(shown or asked)):  # else only the rate limit rests on it
            _store(entry)
    except locks.Busy:
        try:
            journal.add(entry._asdict())
        except OSError as error:
            raise OperationalError(f"cannot write the journal of reads: {error.strerror}") from error


def take_in_journal() -> None:
    """Each write does this first, so it knows all that its voice was shown before it called."""
    if not (names := journal.names()):
        return
    entries = [Entry(**stored) for stored in journal.read(names)]
    for entry in entries:
        if not _is_stored(entry):
            _store(entry)
    transaction.on_commit(partial(journal.remove, names), robust=True)


def catch_up_unless_busy() -> None:
    if journal.names():
        with suppress(locks.Busy), locks.write_transaction(wait=False):
            pass


def check_rate(principal: Principal) -> None:
    """The log is shared by all workers, so it is the counter too."""
    limit = settings.RATE_LIMIT
    if limit and queries.has_called(principal.connection_id, limit, since=timezone.now() - RATE_WINDOW):
        calls = Call.objects.filter(connection_id=principal.connection_id)
        problem = f"This connection is at its rate limit of {limit} calls a minute."
        check_window(calls, most=limit, window=RATE_WINDOW, problem=problem)


def _entry(principal: Principal, operation: str, outcome: str, shown: set[str]) -> Entry:
    who = principal.connection_id, principal.account_id or ""
    return Entry(*who, timezone.now().isoformat(), operation, outcome, sorted(shown))


def _is_stored(entry: Entry) -> bool:
    """Its file is removed only after the commit."""
    at = connections["default"].ops.adapt_datetimefield_value(datetime.fromisoformat(entry.at))
    return bool(sql.select("SELECT 1 FROM kernel_call WHERE connection_id = %s AND at = %s", [entry.connection_id, at]))


def _store(entry: Entry) -> None:
    at = datetime.fromisoformat(entry.at)
    logged = {name: getattr(entry, name) for name in ("operation", "outcome", "receipt_id", "shown", "asked")}
    sql.insert([sql.build(Call, {"connection_id": entry.connection_id, "at": at, **logged})])
    when = connections["default"].ops.adapt_datetimefield_value(at)
    seen = [(id, entry.connection_id, entry.account_id, when) for id in entry.shown]
    for model, rows in ((Sighting, seen), (Use, [(entry.account_id, id) for id in entry.used])):
        if rows:
            sql.insert_rows(model, model._meta.concrete_fields, rows, "ON CONFLICT DO NOTHING")
