"""The records of a write, a line each. A line names what was touched and gives away no answer."""

from deliberation.models import Claim, Contribution, Resolution, Stance
from deliberation.queries import names_of
from evidence.models import CLASSIFICATION_KIND, FACT_KIND, Assessment, Experience, Revision, Subject
from testgraph.kernel.context import Read
from testgraph.kernel.models import Record
from testgraph.kernel.records import load_records
from testgraph.kernel.schema import Output
from testgraph.kernel.text import shorten


class RecordLine(Output):
    id: str
    kind: str
    # A claim or a stance
    claim_id: str | None = None
    question: str | None = None
    status: str | None = None
    field: str | None = None
    stance: str | None = None
    # What it is about or part of
    about_id: str | None = None
    subject: str | None = None
    experience_id: str | None = None
    deliberation_id: str | None = None
    # A revision
    deleted: bool | None = None
    # A type
    name: str | None = None


def record_lines(read: Read, record_ids: list[str]) -> list[RecordLine]:
    records = load_records(record_ids)
    claims = Claim.objects.in_bulk([record.claim_id for record in records.values() if isinstance(record, Stance)])
    lines = [
        _line(read, records[id], claims) if id in records else RecordLine(id=id, kind="unknown") for id in record_ids
    ]
    names = names_of(Subject, (line.about_id for line in lines if line.about_id))
    for line in lines:
        if line.about_id in names:
            line.subject = shorten(names[line.about_id], 120)
    return lines


def _line(read: Read, record: Record, claims: dict[str, Claim]) -> RecordLine:
    line = RecordLine(id=record.id, kind=str(record._meta.verbose_name))
    match record:
        case Claim():
            _add_claim(read, line, record)
        case Stance():
            _add_claim(read, line, claims[record.claim_id])
            line.stance = record.position
        case Subject():
            line.about_id = record.id
        case Experience():
            line.about_id = record.subject_id
        case Revision():
            line.about_id = record.subject_id
            line.experience_id = record.experience_id
            line.deleted = record.deleted
        case Assessment():
            line.experience_id = record.experience_id
        case Contribution() | Resolution():
            line.deliberation_id = record.deliberation_id
    return line


def _add_claim(read: Read, line: RecordLine, claim: Claim) -> None:
    line.claim_id = claim.id
    line.question = claim.kind
    line.about_id = claim.about
    line.status = claim.status
    if claim.kind == FACT_KIND:
        line.field = shorten(claim.predicate, 60)
    if claim.kind not in (CLASSIFICATION_KIND, FACT_KIND):  # naming a yes-or-no question gives its answer
        read.show([claim.id])
