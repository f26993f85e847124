"""Fetching receipts, and records that have no reader of their own."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from accounts.authors import Author, authors_of
from evidence.documents.base import TEXT_BUDGET, Document, FetchInput
from evidence.replies.records import RecordLine, record_lines
from testgraph.kernel.context import Read
from testgraph.kernel.errors import not_found
from testgraph.kernel.models import ImportedEntry, LedgerEntry
from testgraph.kernel.paging import fit
from testgraph.kernel.records import record_models
from testgraph.kernel.schema import Output
from testgraph.kernel.text import count_of


class ReceiptMetadata(Output):
    kind: Literal["receipt"] = "receipt"
    sequence: int
    at: datetime
    operation: str
    hash: str
    previous_hash: str
    space: str
    declared_model: str | None = None
    author: Author | None = None
    records: list[RecordLine]
    erased_records: int | None = None


class ImportedReceiptMetadata(Output):
    kind: Literal["receipt"] = "receipt"
    sequence: int
    at: str  # as the other server wrote it, since its hash covers the spelling
    operation: str
    hash: str
    previous_hash: str
    imported: Literal[True] = True


class PlainRecordMetadata(Output):
    kind: str = Field(description="The record's name in an export")
    author: Author
    created_at: datetime
    receipt_id: str


def read_receipt(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    if earlier := ImportedEntry.objects.visible_to(read.principal).filter(id=args.id).first():
        return _imported_receipt(earlier)
    entry = read.get(LedgerEntry, args.id)
    detail = entry.detail
    record_ids = [record_id for record_id, salt in detail.seals if salt]
    page = fit(record_lines(read, record_ids[lists_read[0] :][:100]), TEXT_BUDGET)
    lists_read[0] += len(page)
    metadata = ReceiptMetadata(
        sequence=entry.sequence,
        at=entry.at,
        operation=entry.operation,
        hash=entry.hash,
        previous_hash=entry.previous_hash,
        space=read.space_name(entry.space_id),
        declared_model=detail.source_model or None,
        author=authors_of([detail.connection_id]).get(detail.connection_id),
        records=page,
        erased_records=len(detail.seals) - len(record_ids) or None,
    )
    text = "" if args.cursor else f"{entry.operation} wrote {count_of(len(detail.seals), 'record')}."
    return Document(f"Receipt {entry.sequence}", text, metadata, more=lists_read[0] < len(record_ids))


def read_plain_record(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    record = read.get(record_models()[args.id[:3]], args.id)
    if record.is_hidden:
        raise not_found(str(record._meta.verbose_name))
    text = "\n".join(f"{name}: {value}" for name, value in record.sealed().items() if name not in record.STAMP)
    metadata = PlainRecordMetadata(
        kind=record.declaration.export_name,
        author=authors_of([record.author_id])[record.author_id],
        created_at=record.created_at,
        receipt_id=record.receipt_id,
    )
    return Document(str(record), text, metadata)


def _imported_receipt(entry: ImportedEntry) -> Document:
    content = entry.content
    metadata = ImportedReceiptMetadata(
        sequence=content["sequence"],
        at=content["at"],
        operation=content["operation"],
        hash=content["hash"],
        previous_hash=content["previous_hash"],
    )
    text = "A write on the server that this space was exported from."
    return Document(f"Receipt {metadata.sequence}", text, metadata)
