"""What `fetch` shows of each kind of thing. A record's declaration names its reader."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.utils.module_loading import import_string
from pydantic import Field
from pydantic_core import to_jsonable_python

from accounts.authors import authors_of
from deliberation.models import Claim, Contribution, Deliberation, Question, Resolution, Stance
from deliberation.replies.history import claim_history, contribution_lines, deliberation_history, resolution_lines
from evidence.kinds.facts import value_text
from evidence.models import FACT_KIND, Assessment, Experience, Revision, Subject
from evidence.operations.changes import record_lines
from evidence.replies.profiles import experience_profile, subject_profile
from taxonomy.fields import describe_field
from taxonomy.models import FieldVersion, SubjectType, TypeName
from taxonomy.operations.browsing import PathInput, get_subject_type_path
from testgraph.kernel.context import Read
from testgraph.kernel.errors import not_found
from testgraph.kernel.ids import prefix_of
from testgraph.kernel.models import ImportedEntry, LedgerEntry
from testgraph.kernel.paging import fit
from testgraph.kernel.records import PLAIN_READER, record_models
from testgraph.kernel.schema import Cursor, Id, Input, Instant
from testgraph.kernel.text import count_of, shorten

TEXT_BUDGET = 20_000


class FetchInput(Input):
    id: Id
    as_of: Instant | None = Field(None, description="What was believed at this time")
    cursor: Cursor | None = None


@dataclass
class Document:
    kind: str
    title: str
    text: str
    metadata: dict[str, Any]
    long_list: str = ""  # the list in the metadata that is paged along with the text
    more: bool = False
    id: str = ""


Reader = Callable[[Read, FetchInput, list[int]], Document]


def reader_for(id: str) -> Reader | None:
    prefix = prefix_of(id) or ""
    if model := record_models().get(prefix):
        path = model.declaration.reader
        if path == PLAIN_READER:
            return read_plain_record
        return import_string(path) if path else None
    return {"qst": read_question, "dlb": read_deliberation, "rcp": read_receipt}.get(prefix)


def read_plain_record(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    record = read.get(record_models()[args.id[:3]], args.id)
    if record.is_hidden:
        raise not_found(str(record._meta.verbose_name))
    fields = {name: value for name, value in record.sealed().items() if name not in record.STAMP}
    text = "\n".join(f"{name}: {value}" for name, value in fields.items())
    metadata = {"author": authors_of([record.author_id])[record.author_id], "created_at": record.created_at}
    return Document(record.declaration.export_name, str(record), text, metadata | {"receipt_id": record.receipt_id})


def read_subject(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    profile, more = subject_profile(read, read.get(Subject, args.id), args.as_of, lists_read)
    shown = to_jsonable_python(profile)
    classified = shown["classification"]
    lines = [shown["name"], f"Type: {classified.get('path', 'none')} ({classified['status']})"]
    lines += [
        f"{fact['field']}: {shorten(value_text(fact['value']), 80)} ({fact['status']})" for fact in shown["facts"][:10]
    ]
    lines += [f"{one['origin']}: {shorten(one['text'], 200)}" for one in shown["evidence"][:3]]
    text = "" if args.cursor else "\n".join(lines)
    return Document("subject", profile["name"], text, profile, more=more, id=profile["id"])


def read_experience(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    text, profile = experience_profile(read, read.get(Experience, args.id), args.as_of)
    return Document("experience", profile["subject"], text, profile)


def read_revision(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    revision = read.get(Revision, args.id)
    text, profile = experience_profile(read, revision.experience, revision.created_at)
    return Document("revision", profile["subject"], text, profile | {"experience_id": revision.experience_id})


def read_assessment(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    made = read.get(Assessment, args.id)
    if made.experience.deleted:
        raise not_found("assessment")
    metadata = {name: getattr(made, name) for name in ("experience_id", "confidence", "created_at", "receipt_id")}
    metadata |= {"author": authors_of([made.author_id])[made.author_id], "declared_model": made.source_model}
    if len(made.data) > TEXT_BUDGET // 2:
        return Document("assessment", "A model's reading", f"{made.text}\n\n{made.data}", metadata)
    return Document("assessment", "A model's reading", made.text, metadata | {"data": json.loads(made.data or "{}")})


def read_claim(read: Read, args: FetchInput, lists_read: list[int], claim: Claim | None = None) -> Document:
    claim = claim or read.get(Claim, args.id)
    story = claim_history(read, claim, args.as_of)
    answer = value_text(json.loads(claim.content)["value"]) if claim.kind == FACT_KIND else story["answer"]
    text = f"{story['asks']}\n{answer}\n{story['status']}: {story['why']}"
    return Document("claim", f"{story['asks']} {shorten(story['answer'], 200)}", text, story, "stances", id=claim.id)


def read_question(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    if (claim := read.get(Question, args.id).claims.filter(leads=True).first()) is None:
        raise not_found("question")
    return read_claim(read, args, lists_read, claim)


def read_stance(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    stance = read.get(Stance, args.id)
    read.show([stance.claim_id])
    metadata = {
        name: getattr(stance, name) for name in ("claim_id", "position", "blind", "live", "confidence", "created_at")
    }
    metadata |= {"author": authors_of([stance.author_id])[stance.author_id], "declared_model": stance.source_model}
    return Document("stance", f"A stance: {stance.position}", stance.reason, metadata)


def read_deliberation(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    story = deliberation_history(read, read.get(Deliberation, args.id), args.as_of)
    state = "open" if story["open"] else f"ended: {story['ending']}"
    text = f"{story['asks']}\n{state}; {count_of(len(story['contributions']), 'contribution')}"
    return Document("deliberation", story["asks"], text, story, "contributions")


def read_contribution(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    made = read.get(Contribution, args.id)
    _show_answers_of(read, made.deliberation)
    metadata = contribution_lines([made])[0] | {"deliberation_id": made.deliberation_id, "text": None}
    return Document(made.kind, made.get_kind_display(), made.text, metadata)


def read_resolution(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    made = read.get(Resolution, args.id)
    _show_answers_of(read, made.deliberation)
    metadata = resolution_lines([made])[0] | {"deliberation_id": made.deliberation_id, "reason": None}
    return Document("resolution", f"Resolution: {made}", made.text, metadata)


def read_type(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    found = SubjectType.objects.get(id=read.get(SubjectType, args.id).canonical_id)
    path = get_subject_type_path.run(read, PathInput(subject_type=found.id))
    names = TypeName.objects.visible_to(read.principal).filter(named__canonical_id=found.id).order_by("id")
    merges = Claim.objects.visible_to(read.principal).filter(kind="type_merge", holds=True)
    merged = [*merges.filter(about=found.id)[:20], *merges.filter(toward=found.id)[:20]]
    read.show(claim.id for claim in merged)
    metadata = path.model_dump(exclude={"id", "items"}) | {
        "ancestors": [{"id": item.id, "name": item.name} for item in path.items[-21:-1]],
        "child_count": path.items[-1].child_count,
        "aliases": [text for text in dict.fromkeys(names.values_list("text", flat=True)[:40]) if text != found.name],
        "merge_claim_ids": [claim.id for claim in merged] or None,
        "space": read.space_name(found.space_id),
        "author": authors_of([found.author_id])[found.author_id],
    }
    return Document("type", found.name, found.description or path.path, metadata, id=found.id)


def read_field(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    field = read.get(FieldVersion, args.id)
    return Document("field", str(field), field.description, describe_field(field))


def read_receipt(read: Read, args: FetchInput, lists_read: list[int]) -> Document:
    if earlier := ImportedEntry.objects.visible_to(read.principal).filter(id=args.id).first():
        metadata = {name: earlier.content[name] for name in ("sequence", "at", "operation", "hash", "previous_hash")}
        text = "A write on the server that this space was exported from."
        return Document("receipt", f"Receipt {metadata['sequence']}", text, metadata | {"imported": True})
    entry = read.get(LedgerEntry, args.id)
    detail = entry.detail
    record_ids = [record_id for record_id, salt in detail.seals if salt]
    page = fit(record_lines(read, record_ids[lists_read[0] :][:100]), TEXT_BUDGET)
    lists_read[0] += len(page)
    metadata = {name: getattr(entry, name) for name in ("sequence", "at", "operation", "hash", "previous_hash")}
    metadata |= {"space": read.space_name(entry.space_id), "declared_model": detail.source_model or None}
    metadata |= {"author": authors_of([detail.connection_id]).get(detail.connection_id), "records": page}
    metadata["erased_records"] = len(detail.seals) - len(record_ids) or None
    text = "" if args.cursor else f"{entry.operation} wrote {count_of(len(detail.seals), 'record')}."
    return Document("receipt", f"Receipt {entry.sequence}", text, metadata, more=lists_read[0] < len(record_ids))


def _show_answers_of(read: Read, deliberation: Deliberation) -> None:
    """An argument about a question gives its answers away."""
    if deliberation.question:
        read.show(deliberation.question.claims.values_list("id", flat=True))
