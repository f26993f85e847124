"""Review: the questions where a voice helps most."""

from typing import Any, NamedTuple

from pydantic import Field

from evidence.review import queries
from evidence.review.answers import DOES_NOT_SAY
from evidence.review.deliberations import WaitingDeliberation, deliberations_waiting
from evidence.review.items import WorkItem
from evidence.review.queues import Waiting
from testgraph.kernel.context import Read
from testgraph.kernel.operation import operation
from testgraph.kernel.paging import PAGE_BUDGET, read_cursor, size_of, write_cursor
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.schema import Cursor, Input, Name, Output
from testgraph.kernel.spaces import distance

ROOM_FOR_ITEMS = PAGE_BUDGET - 6_000


class WorkInput(Input):
    space: Name | None = None
    limit: int = Field(20, ge=1, le=50)
    cursor: Cursor | None = None


class WorkList(Output):
    items: list[WorkItem]
    deliberations: list[WaitingDeliberation]
    next_cursor: str | None
    next: str


class Page(NamedTuple):
    items: list[WorkItem]
    next_cursor: str | None


@operation("List what needs review")
def list_work(read: Read, args: WorkInput) -> WorkList:
    """Start here when asked to review or double-check what other AIs saved. Gives questions with the human evidence,
    those that matter most first, then the deliberations waiting for you. Reply to all in one answer_work call, and do
    not fetch their subjects first: only a blind answer can confirm."""
    principal = read.principal
    if args.space:
        spaces = [principal.find_space(args.space).id]
    else:
        spaces = sorted(principal.spaces, key=lambda id: (distance(id, principal.default_space_id), id))
    page = _page(read, spaces, args)
    waiting = [] if args.cursor else deliberations_waiting(read, spaces)
    # A field with many values is a question for each value, but is asked once.
    distinct = {(one.about_id, one.kind, one.field or one.question_id, one.claim_id): one for one in page.items}
    return WorkList(
        items=list(distinct.values()),
        deliberations=waiting,
        next_cursor=page.next_cursor,
        next=_guidance(page.items, waiting),
    )


def _page(read: Read, space_ids: list[str], args: WorkInput) -> Page:
    """It holds one space, since one write answers it. The cursor is a space, a queue's number and its last row."""
    first_id, start, before = position = read_cursor(args.cursor, list[Any](["", 0, ""]))
    items: list[WorkItem] = []
    for space_id in _with_work(read, space_ids[space_ids.index(first_id) if first_id in space_ids else 0 :]):
        for number, queue in list(enumerate(Waiting(read, space_id).queues()))[start if space_id == first_id else 0 :]:
            rows = queue.rows().filter(id__lt=before) if (space_id, number) == (first_id, start) else queue.rows()
            for row in rows.order_by("-id")[: args.limit + 1 - min(len(items), args.limit)]:
                if items and (len(items) >= args.limit or space_id != position[0]):
                    return Page(items, write_cursor(position))
                trial = Read(read.principal)  # what does not fit is not shown
                more = queue.items(trial, row, queue.why)
                if items and (len(items) + len(more) > args.limit or size_of([*items, *more]) > ROOM_FOR_ITEMS):
                    return Page(items, write_cursor(position))
                read.show(trial.shown)
                items += more
                position = [space_id, number, row.id]
    return Page(items, None)


def _with_work(read: Read, space_ids: list[str]) -> list[str]:
    """One quick query spares an account in many teams the queues of most."""
    private = [id for id in space_ids if id != COMMONS_ID]
    busy = queries.spaces_with_work(private, read.principal.voice_in(private[0])) if private else set()
    return [id for id in space_ids if id in busy or id == COMMONS_ID]


def _guidance(items: list[WorkItem], waiting: list[WaitingDeliberation]) -> str:
    if items:
        return (
            "Answer from the evidence alone, all in one answer_work call. Where it does not tell you, answer "
            f'"{DOES_NOT_SAY}". For a type, use one of types_in_use if it fits.'
        )
    if waiting:
        return "Fetch each deliberation, then use submit_contribution."
    return "Nothing needs your review. Facts and types that you were shown are left to other voices."
