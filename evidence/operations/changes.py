"""What others did, read from the ledger. It names what was touched and gives away no answer."""

from datetime import datetime

from pydantic import Field

from accounts.authors import Author, authors_of
from deliberation.models import Claim
from deliberation.queries import names_of
from evidence.replies.records import RecordLine, record_lines
from evidence.review import queries
from taxonomy.models import SubjectType
from testgraph.kernel.context import Read
from testgraph.kernel.models import LedgerEntry
from testgraph.kernel.operation import operation
from testgraph.kernel.paging import PAGE_BUDGET, fit, read_cursor, size_of, write_cursor
from testgraph.kernel.records import Stage, record_models
from testgraph.kernel.schema import Cursor, Input, Instant, Name, Output, OutputWithNulls
from testgraph.kernel.text import shorten

LISTED_PER_CHANGE = 6
KEY_LENGTH = 10  # of the random end of a space's id, which names it in a cursor


class ChangesInput(Input):
    cursor: Cursor | None = None
    since: Instant | None = Field(None, description="Where to start when you have no cursor")
    space: Name | None = None
    limit: int = Field(30, ge=1, le=100)


class Change(OutputWithNulls):
    receipt_id: str
    sequence: int
    at: datetime
    operation: str
    author: Author | None
    space: str
    records: list[RecordLine]
    more_records: int | None = None


class Changes(Output):
    items: list[Change]
    next_cursor: str = Field(description="Keep it: later calls with it give only what is new")
    has_more: bool


@operation("List what others did")
def list_changes(read: Read, args: ChangesInput) -> Changes:
    """Other voices' writes, oldest first. Keep next_cursor and pass it later to get only what is new."""
    start: dict[str, int] = {}
    positions = {key[-KEY_LENGTH:]: sequence for key, sequence in read_cursor(args.cursor, start).items()}
    spaces = [read.principal.find_space(args.space).id] if args.space else list(read.principal.visible)
    # A space's writes commit in the order of their sequence numbers, so none can slip in behind the cursor.
    heads = {id: read.heads[id] for id in spaces if read.heads[id]}
    behind = {id: after for id, head in heads.items() if (after := positions.get(id[-KEY_LENGTH:], 0)) < head}
    news = queries.entries_of_others(behind, read.principal.connection_id, args.since, most=args.limit + 1)

    entries = LedgerEntry.objects.filter(id__among=[one.id for one in news[: args.limit]]).select_related("detail")
    lines = _change_lines(read, list(entries.defer("commitments").order_by("at", "sequence", "id")))
    items = fit(lines, PAGE_BUDGET - size_of(_cursor(positions, heads)))
    unread = {entry.space_id: entry.sequence - 1 for entry in reversed(news[len(items) :])}
    return Changes(items=items, next_cursor=_cursor(positions, heads | unread), has_more=bool(unread))


def _cursor(positions: dict[str, int], moved: dict[str, int]) -> str:
    positions = positions | {id[-KEY_LENGTH:]: sequence for id, sequence in moved.items()}
    return write_cursor({key: sequence for key, sequence in positions.items() if sequence})


def _prefixes_worth_listing() -> list[str]:
    """Whatever can be fetched, with the vocabulary last. A claim is listed through the stance that made it."""
    models = [model for model in record_models().values() if model.declaration.reader and model is not Claim]
    models.sort(key=lambda model: model.declaration.stage == Stage.VOCABULARY)
    return [model.declaration.id_prefix for model in models]


def _change_lines(read: Read, entries: list[LedgerEntry]) -> list[Change]:
    prefixes = _prefixes_worth_listing()
    listed = {}
    for entry in entries:
        ids = [id for id, salt in entry.detail.seals if salt and id[:3] in prefixes]
        has_experience = any(id.startswith("exp") for id in ids)  # its first revision says nothing more
        listed[entry.id] = [id for id in ids if not (has_experience and id.startswith("rev"))]
        listed[entry.id].sort(key=lambda id: prefixes.index(id[:3]))
    shown = [id for ids in listed.values() for id in ids[:LISTED_PER_CHANGE]]
    lines = {line.id: line for line in record_lines(read, shown)}
    authors = authors_of(entry.detail.connection_id for entry in entries)
    changes = []
    for entry in entries:
        records = [lines[id] for id in listed[entry.id][:LISTED_PER_CHANGE]]
        # From the name of a type that was created along with a subject, a reader could guess its classification.
        if not any(line.subject for line in records):
            names = names_of(SubjectType, (line.id for line in records))
            for line in records:
                if line.id in names:
                    line.name = shorten(names[line.id], 120)
        changes.append(
            Change(
                receipt_id=entry.id,
                sequence=entry.sequence,
                at=entry.at,
                operation=entry.operation,
                author=authors.get(entry.detail.connection_id),
                space=read.space_name(entry.space_id),
                records=records,
                more_records=len(listed[entry.id]) - len(records) or None,
            )
        )
    return changes
