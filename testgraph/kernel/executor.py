"""The one way in. Every door authenticates, then calls `execute`."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from django.utils import timezone
from pydantic import ValidationError

from testgraph.kernel import backlog, ledger, scrubbing, sql
from testgraph.kernel.calllog import catch_up_unless_busy, log_call, log_read
from testgraph.kernel.context import Read, Write, nobody_in
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.freshness import Freshness
from testgraph.kernel.limits import check_storable
from testgraph.kernel.locks import lock_name, read_snapshot, write_transaction
from testgraph.kernel.models import LedgerEntry, Replay, Space
from testgraph.kernel.operation import Operation
from testgraph.kernel.paging import bounded
from testgraph.kernel.principal import Principal, SpaceRef
from testgraph.kernel.schema import Output, Receipt, refusal_for, with_required_nulls
from testgraph.kernel.storage import with_retries
from testgraph.kernel.text import compact_json, digest

logger = logging.getLogger(__name__)
Reply = dict[str, Any]


def execute(
    operation: Operation, principal: Principal, arguments: Any, *, check_deployment: Callable[[], None] | None = None
) -> Reply:
    """Run an operation and log it. Raises `Refusal`, and nothing else, when it cannot."""
    call = Read(principal)
    committing = False

    def attempt_write() -> Reply:
        nonlocal committing
        with write_transaction():
            reply, after_commit = _write(operation, call, arguments, check_deployment)
            committing = True
        if after_commit:
            after_commit()
        return reply

    try:
        _check_access(operation, principal)
        if not isinstance(arguments, dict):
            raise Refusal(Code.INVALID_INPUT, "The arguments must be a JSON object.")
        check_storable(arguments)
        if operation.writes:
            with_retries(lambda: _follow_the_clock(call))
            return with_retries(attempt_write, lambda: committing)
        return with_retries(lambda: _read(operation, call, arguments))
    except Refusal as refusal:
        refusal.details = bounded(refusal.details)
        _log_refusal(call, operation, refusal)
        raise
    except Exception as error:
        logger.exception("%s failed", operation.name)
        raise Refusal(Code.INTERNAL_ERROR, "The server failed, and nothing was saved. Tell its operator.") from error


@contextmanager
def batch(name: str, principal: Principal, space_id: str | None, source_model: str) -> Iterator[Write]:
    """The form of a write that importers use: the same rules, and one receipt if the batch added anything."""
    space = principal.writable_space(space_id)
    with write_transaction():
        write = Write.begin(principal, space.id, source_model, set())
        yield write
        write.catch_up_everywhere()
        if write.records:
            log_call(principal, name, "ok", set(), _seal(write, name).id)
    backlog.follow_up(write)


def upkeep(space: Space) -> AbstractContextManager[Write]:
    """A write by nobody, for derived data. It adds no record, so it leaves no ledger entry."""
    return batch("upkeep", nobody_in(SpaceRef(space.id, space.kind, space.name)), space.id, "")


def _follow_the_clock(call: Read) -> None:
    """The write's own space catches up with the commons as the write begins."""
    spaces = Freshness(call.principal.visible)
    spaces.follow_the_clock()
    call.heads = spaces.heads


def _check_access(operation: Operation, principal: Principal) -> None:
    if operation.audience == "person" and not principal.is_person:
        raise Refusal(Code.FORBIDDEN, "Only a person who is signed in on the website can do this.")
    if operation.writes and not principal.can_write:
        raise Refusal(Code.FORBIDDEN, "This connection lacks the write scope. Its owner can grant it on /account.")


def _read(operation: Operation, call: Read, arguments: Reply) -> Reply:
    validated = _validate(operation, arguments)
    call.asked.clear()  # by an attempt that failed
    catch_up_unless_busy()
    now = timezone.now()
    while True:
        with write_transaction() if operation.rehearses else read_snapshot():
            if (spaces := Freshness(call.principal.visible, now)).is_fresh:
                call.heads = spaces.heads
                output = operation.run(call, validated)
                break
        spaces.bring_up_to_date()
    _log(call, operation, "ok")
    return _reply(operation, output)


def _write(
    operation: Operation, call: Read, arguments: Reply, check_deployment: Callable[[], None] | None
) -> tuple[Reply, Callable[[], None] | None]:
    """The reply, and what is left to do after the commit."""
    principal = call.principal
    replay = _replay_slot(operation, principal, arguments)
    if replay and replay.reply:
        log_call(principal, operation.name, "replayed", set(), replay.receipt_id)
        return json.loads(replay.reply), None
    if check_deployment:  # after the replay, so that a retry across a deploy is not told that it failed
        check_deployment()
    validated: Any = _validate(operation, arguments)

    home = operation.space_of(call, validated) if operation.space_of else None
    space = principal.writable_space(home or validated.space)
    if home and validated.space and principal.find_space(validated.space) != space:
        raise Refusal(Code.WRONG_SPACE, f"This write belongs in the space {space.id}. Leave out `space`.")

    write = Write.begin(principal, space.id, validated.source_model, call.shown)
    write.began = call.began
    write.heads = call.heads | {space.id: write.sequence - 1}
    output = operation.run(write, validated)
    while replay and write.advising:  # the stored reply has to be the whole one
        write.advising.pop(0)()
    write.catch_up_everywhere()
    with sql.together():
        entry = _seal(write, operation.name)
        output.space = space.name
        output.space_id = space.id if output.always_has_space_id or principal.has_namesake_of(space) else None
        output.receipt = Receipt(id=entry.id, sequence=entry.sequence, hash=entry.hash)
        output.contradictions = write.contradictions or None
        output.changed = bool(write.records)
        if not write.records and not output.note:
            output.note = "This was already recorded, so nothing new was created."
        output.note = " ".join(filter(None, [output.note, *write.notes])) or None
        reply = _reply(operation, output)
        if replay:
            replay.reply = compact_json(reply)
            replay.receipt_id = entry.id
            replay.space_id = space.id
            sql.insert([replay])
        log_call(principal, operation.name, "ok", call.shown, entry.id, *write.asked)
    scrubbing.tell_if_pending(write, reply)
    return reply, partial(_after_commit, operation, write, output, reply)


def _after_commit(operation: Operation, write: Write, output: Output, reply: Reply) -> None:
    """The write is saved whatever happens here, and the reply must say so."""
    try:
        for step in write.advising:
            step()
            reply |= _reply(operation, output)
    except Exception:
        logger.exception("%s was saved, but its reply lacks some advice", operation.name)
    backlog.follow_up(write)


def _seal(write: Write, name: str) -> LedgerEntry:
    for part in write.parts.values():
        if part is not write and part.records:
            ledger.append(part, name)
    return ledger.append(write, name)


def _replay_slot(operation: Operation, principal: Principal, arguments: Reply) -> Replay | None:
    """The stored reply for the call's idempotency key, or an empty row to keep the reply in."""
    if not (key := arguments.get("idempotency_key")):
        return None
    slot = {"connection_id": principal.connection_id, "key_digest": digest(key)}
    given = digest(operation.name, {name: value for name, value in arguments.items() if value is not None})
    lock_name(digest(slot))
    replay = Replay.objects.filter(**slot).first()
    if replay is None:
        return Replay(**slot, input_digest=given)
    if replay.input_digest != given:
        raise Refusal(Code.IDEMPOTENCY_CONFLICT, "This idempotency_key was used with other input. Use a new key.")
    principal.find_space(replay.space_id)  # a stored reply is no way back into a space that one has left
    return replay


def _validate(operation: Operation, arguments: Reply) -> Any:
    try:
        return operation.input.model_validate(arguments)
    except ValidationError as error:
        raise refusal_for(error, operation.input) from None


def _reply(operation: Operation, output: Output) -> Reply:
    """The size limit is for a model's sake. A page must not lose the end of a list to it."""
    return bounded(_as_json(output)) if operation.audience == "anyone" else _as_json(output)


def _as_json(output: Output) -> Reply:
    """Fields that are None are left out, apart from those at the top that have no default."""
    return with_required_nulls(output, output.model_dump(mode="json", exclude_none=True, by_alias=True))


def _log_refusal(call: Read, operation: Operation, refusal: Refusal) -> None:
    try:
        with_retries(lambda: _log(call, operation, refusal.code.name))
    except Refusal:
        # An error that shows an answer may not go out unrecorded. Any other is worth more than its log line: above
        # all, OUTCOME_UNKNOWN must not turn into "nothing was saved" because the log is out of reach too.
        if call.shown and refusal.details:
            raise


def _log(call: Read, operation: Operation, outcome: str) -> None:
    if call.principal.connection_id:
        is_relied_on = operation.is_relied_on and outcome == "ok"
        log_read(call.principal, operation.name, outcome, call.shown, *call.asked, is_relied_on=is_relied_on)
