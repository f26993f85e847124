import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from testgraph.kernel import locks, queries, sql
from testgraph.kernel.errors import Code, Refusal, not_found
from testgraph.kernel.ids import new_id
from testgraph.kernel.models import InSpace, PendingJob, Record
from testgraph.kernel.principal import COMMONS_ID, Principal, SpaceRef
from testgraph.kernel.schema import Contradiction

R = TypeVar("R", bound=Record)
S = TypeVar("S", bound=InSpace)
Job = Callable[["Write", set[Any]], None]


def nobody_in(space: SpaceRef) -> Principal:
    return Principal(kind="import", can_write=True, spaces={space.id: space})


@dataclass
class Read:
    """What an operation knows about its call."""

    principal: Principal
    shown: set[str] = field(default_factory=set)
    asked: list[str] = field(default_factory=list)  # the question that the reply asks in passing, if it has one
    heads: dict[str, int] = field(default_factory=dict)  # each visible space's last ledger entry, as the call began
    began: float = field(default_factory=time.monotonic)

    def show(self, record_ids: Iterable[str]) -> None:
        """Note that the reply, or the error, reveals these claims or experiences."""
        self.shown.update(record_ids)

    def get(self, model: type[S], record_id: str) -> S:
        found: Any = model.objects.visible_to(self.principal).filter(pk=record_id).first()
        if found is None:
            raise not_found(str(model._meta.verbose_name))
        return found

    def space_name(self, space_id: str) -> str:
        return self.principal.visible[space_id].name


@dataclass(kw_only=True)
class Write(Read):
    """A write in progress. It holds its space's lock, and becomes one entry in that space's ledger."""

    space: SpaceRef
    source_model: str
    now: datetime
    sequence: int
    previous_hash: str
    receipt_id: str = field(default_factory=lambda: new_id("rcp"))
    records: list[Record] = field(default_factory=list)
    contradictions: list[Contradiction] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the reply
    # Reads that only add advice to the output. They are left until after the commit, so nobody waits for them.
    advising: list[Callable[[], None]] = field(default_factory=list)
    parts: dict[str, "Write"] = field(default_factory=dict)  # by space; shared by all parts of one write
    may_postpone: bool = True  # an erasure may not: all that it removes goes in its own transaction
    postponed_in: set[str] = field(default_factory=set)  # the spaces; shared by all parts
    _jobs: dict[Job, set[Any]] = field(default_factory=dict)

    @classmethod
    def begin(cls, principal: Principal, space_id: str, source_model: str, shown: set[str]) -> "Write":
        locks.lock_space(space_id)
        head = queries.space_head(space_id)
        now = timezone.now()
        if head.ledger_time:  # the rule orders stances by time, so a clock set back must not reorder them
            now = max(now, head.ledger_time + timedelta(microseconds=1))
        write = cls(
            principal,
            shown,
            space=SpaceRef(head.id, head.kind, head.name),
            source_model=source_model,
            now=now,
            sequence=head.ledger_sequence + 1,
            previous_hash=head.ledger_hash,
        )
        if head.is_behind:
            pending = PendingJob.objects.filter(space_id=space_id, comes_first=True).order_by("id")
            upkeep = cls(
                nobody_in(write.space), space=write.space, source_model="", now=now, sequence=0, previous_hash=""
            )
            upkeep.run_pending(list(pending))
        return write

    @property
    def voice(self) -> str:
        return self.principal.voice_in(self.space.id)

    def new(self, model: type[R], **fields: Any) -> R:
        """An unsaved record of this write; `add` stores it."""
        stamp = {"author_id": self.principal.connection_id, "created_at": self.now, "receipt_id": self.receipt_id}
        return sql.build(
            model, {"id": new_id(model.declaration.id_prefix), "space_id": self.space.id, **stamp, **fields}
        )

    def add(self, records: Sequence[Record]) -> None:
        sql.insert(records)
        self.records += records

    def create(self, model: type[R], **fields: Any) -> R:
        record = self.new(model, **fields)
        self.add([record])
        return record

    def require_usable(self, thing: InSpace) -> None:
        """The space rule: a write refers only to its own space and the commons."""
        if thing.space_id not in (self.space.id, COMMONS_ID):
            raise Refusal(
                Code.WRONG_SPACE,
                f"That {thing._meta.verbose_name} is in another space than this write. "
                f'Pass space="{thing.space_id}" to write there.',
                plain=f"That {thing._meta.verbose_name} is in another space.",
            )

    def also_in(self, space_id: str) -> "Write":
        """The part of this write that follows into another space, with an entry in that space's ledger."""
        self.parts.setdefault(self.space.id, self)
        if space_id not in self.parts:
            self.parts[space_id] = Write.begin(self.principal, space_id, self.source_model, self.shown)
            for shared in ("parts", "may_postpone", "postponed_in"):
                setattr(self.parts[space_id], shared, getattr(self, shared))
        return self.parts[space_id]

    @contextmanager
    def speaking_as(self, principal: Principal, source_model: str) -> Iterator["Write"]:
        """What the block adds has another author."""
        own = self.principal, self.source_model
        self.principal, self.source_model = principal, source_model
        yield self
        self.principal, self.source_model = own

    def reach_dependent_spaces(self) -> None:
        """Call before looking for what else rests on a changed thing: every space may rest on the commons."""
        if self.space.is_commons:
            locks.lock_all_spaces()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A step that may be refused without failing the write. It then leaves nothing behind."""
        count = len(self.records)
        jobs = {job: set(keys) for job, keys in self._jobs.items()}
        try:
            with transaction.atomic():
                yield
        except Refusal:
            del self.records[count:]
            self._jobs = jobs
            raise

    def defer(self, job: Job, keys: Iterable[Any]) -> None:
        """Have derived data brought up to date once, at the end, however often the write touches it."""
        if keys := set(keys):
            self._jobs.setdefault(job, set()).update(keys)

    def hand_over(self, job: Job, keys_by_space: Mapping[str, Iterable[str]]) -> None:
        """For what a change in the commons means for other spaces. Each does the job before its next call."""
        self.reach_dependent_spaces()
        if self.may_postpone:
            self._store_pending(job, keys_by_space, comes_first=True)
            return
        for space_id, keys in keys_by_space.items():
            job(there := self.also_in(space_id), set(keys))
            there.catch_up()

    def continue_later(self, job: Job, keys: Iterable[str]) -> None:
        """For the rest of a long job, which gets a transaction of its own. Other calls go on meanwhile."""
        self._store_pending(job, {self.space.id: keys}, comes_first=False)

    def run_pending(self, pending: Sequence[PendingJob]) -> None:
        PendingJob.objects.filter(id__among=[one.id for one in pending]).delete()
        for one in pending:
            import_string(one.function)(self, set(one.keys))
        self.catch_up()

    def _store_pending(self, job: Job, keys_by_space: Mapping[str, Iterable[str]], *, comes_first: bool) -> None:
        how = {"function": f"{job.__module__}.{job.__name__}", "comes_first": comes_first}
        sql.insert([PendingJob(space_id=id, keys=sorted(keys), **how) for id, keys in keys_by_space.items()])
        self.postponed_in.update(keys_by_space)

    def catch_up(self) -> None:
        while self._jobs:
            job = next(iter(self._jobs))
            job(self, self._jobs.pop(job))

    def catch_up_everywhere(self) -> None:
        while behind := [part for part in (self, *self.parts.values()) if part._jobs]:
            behind[0].catch_up()
