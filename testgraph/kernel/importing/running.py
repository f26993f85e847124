"""The way of working that all importers share."""

import sqlite3
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from django.db import transaction

from testgraph.kernel.context import Write
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.executor import batch
from testgraph.kernel.locks import write_transaction
from testgraph.kernel.principal import Principal
from testgraph.kernel.storage import with_retries

T = TypeVar("T")
BATCH_ROWS = 250
BATCH_CHARACTERS = 1_000_000
ROWS_LISTED = 20


class Unusable(Exception):
    """One row cannot be used. The message is the reason in the closing count."""


@dataclass(frozen=True)
class Entry(Generic[T]):
    row: int
    key: str  # equal for two entries that say the same
    content: T
    size: int = 0


@dataclass(frozen=True)
class Skipped:
    row: int
    reason: str


@dataclass
class Stored:
    """What became of a batch. The rest of it was there already."""

    added: int = 0
    revised: int = 0
    passed_over: int = 0  # they only repeat other entries of the file, and are not counted
    skipped: list[str] = field(default_factory=list)  # a reason for each


@dataclass
class Tally:
    added: int = 0
    revised: int = 0
    already_there: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    rows: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    @property
    def is_all_skipped(self) -> bool:
        return bool(self.skipped) and not (self.added or self.revised or self.already_there)

    def count(self, stored: Stored, size: int) -> None:
        self.added += stored.added
        self.revised += stored.revised
        self.skipped.update(stored.skipped)
        self.already_there += size - stored.added - stored.revised - stored.passed_over - len(stored.skipped)

    def skip(self, skipped: Skipped) -> None:
        self.skipped[skipped.reason] += 1
        if len(self.rows[skipped.reason]) < ROWS_LISTED and skipped.row not in (0, *self.rows[skipped.reason]):
            self.rows[skipped.reason].append(skipped.row)

    def lines(self, *, dry_run: bool) -> list[str]:
        will = "would be " if dry_run else ""
        counts = f"{self.added} {will}added, {self.already_there} already there, {self.skipped.total()} skipped"
        lines = [f"{counts}, {self.revised} {will}revised." if self.revised else f"{counts}."]
        for reason, count in self.skipped.most_common():
            rows = self.rows[reason]
            where = (
                f" (row{'s' * (len(rows) > 1)} {', '.join(map(str, rows))}{', …' * (count > len(rows))})"
                if rows
                else ""
            )
            lines.append(f"{count} skipped: {reason}{where}")
        return lines


class Importer(ABC, Generic[T]):
    name: str  # of the command, and so of the operation in the ledger
    source: str  # what its voice is called

    @abstractmethod
    def entries(self) -> Iterator[Entry[T] | Skipped]:
        """Read the file from its start. A fault in the whole file is a Refusal."""

    def survey(self, content: T) -> None:
        """Each entry is shown here before the first is stored."""

    @abstractmethod
    def apply(self, write: Write, contents: list[T]) -> Stored:
        """Store a batch."""

    def count_new(self, write: Write, contents: list[T]) -> Stored:
        """For a dry run, in a transaction that is rolled back."""
        return self.apply(write, contents)

    def committed(self) -> None:
        """The last batch applied is now stored."""

    def finish(self) -> None:
        """Every batch is stored."""

    def remarks(self, *, dry_run: bool) -> Iterable[str]:
        """What to tell after the closing count."""
        return ()


class Seen:
    """A set of keys in a temporary file, so that memory does not grow with the input."""

    def __init__(self) -> None:
        self.database = sqlite3.connect("")
        self.database.execute("CREATE TABLE seen (key PRIMARY KEY) WITHOUT ROWID")

    def is_new(self, key: str) -> bool:
        return self.database.execute("INSERT OR IGNORE INTO seen VALUES (?)", [key]).rowcount > 0

    def close(self) -> None:
        self.database.close()


def run_import(
    importer: Importer[Any],
    voice: Callable[[], Principal],
    *,
    dry_run: bool,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Tally:
    """`voice` is called inside each transaction, so that a dry run leaves no account or connection behind either."""
    total = 0
    for entry in importer.entries():  # a fault anywhere in the file stops it before the first write
        total += 1
        if isinstance(entry, Entry):
            importer.survey(entry.content)
    tally, pending, size = Tally(), list[Entry[Any]](), 0
    with closing(Seen()) as seen:
        for done, entry in enumerate(importer.entries(), 1):
            if isinstance(entry, Skipped):
                tally.skip(entry)
            elif not seen.is_new(entry.key):
                tally.already_there += 1
            else:
                pending.append(entry)
                size += entry.size
            if len(pending) >= BATCH_ROWS or size >= BATCH_CHARACTERS:
                _store(importer, voice, pending, tally, dry_run)
                pending, size = [], 0
                progress(done, total)
    if pending:
        _store(importer, voice, pending, tally, dry_run)
    if not dry_run:
        importer.finish()
    progress(total, total)
    return tally


def _store(
    importer: Importer[Any], voice: Callable[[], Principal], entries: list[Entry[Any]], tally: Tally, dry_run: bool
) -> None:
    def attempt() -> Stored:
        with write_transaction():
            with batch(importer.name, voice(), None, f"import/{importer.name.removeprefix('import_')}") as write:
                stored = (importer.count_new if dry_run else importer.apply)(
                    write, [entry.content for entry in entries]
                )
            transaction.set_rollback(dry_run)
        return stored

    try:
        stored = with_retries(attempt)
    except Refusal as refusal:
        if refusal.code in (Code.STORAGE_FAILED, Code.OUTCOME_UNKNOWN, Code.FORBIDDEN):
            raise
        if len(entries) == 1:
            tally.skip(Skipped(entries[0].row, refusal.message.partition(". ")[0].rstrip(".")))
            return
        for half in (entries[: len(entries) // 2], entries[len(entries) // 2 :]):  # find the rows at fault
            _store(importer, voice, half, tally, dry_run)
    else:
        if not dry_run:
            importer.committed()
        tally.count(stored, len(entries))
