"""A space as lines, each after all that it refers to. Call it inside one snapshot."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from accounts.models import Account, Connection
from deliberation.models import Citation, Claim, Contribution, Deliberation, Mergeable, Stance, StatusChange
from evidence.models import (
    FACT_KIND,
    MERGE_KIND,
    Assessment,
    Experience,
    Identifier,
    NameWithdrawal,
    Revision,
    Subject,
    SubjectName,
)
from portability.format import DELIBERATION, FORMAT, STATUS_CHANGE, VERSION, Line
from portability.verify.chains import entries_of
from taxonomy.graph import Lineage
from taxonomy.kinds import TYPE_MERGE
from taxonomy.models import FieldName, FieldVersion, SubjectType, TypeName
from testgraph.kernel import sql
from testgraph.kernel.models import ImportedEntry, LedgerDetail, Space
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.records import record_models


def space_lines(space_id: str, exported_by: Account | None) -> Iterator[Line]:
    space = Space.objects.get(id=space_id)
    embedded = commons_items_of(space_id) if space_id != COMMONS_ID else {}

    def rows(model: Any) -> QuerySet[Any]:
        return model.objects.filter(Q(space_id=space_id) | Q(id__among=embedded.get(model.declaration.id_prefix, ())))

    yield {
        "type": "header",
        "format": FORMAT,
        "version": VERSION,
        "exported_at": timezone.now(),
        "exported_by": exported_by.id if exported_by else None,
        "space": {"id": space.id, "kind": space.kind, "name": space.name},
        "head": {"sequence": space.ledger_sequence, "hash": space.ledger_hash},
    }
    models = record_models().values()
    authors = {id for model in models for id in rows(model).values_list("author_id", flat=True).distinct()}
    for voice in Connection.objects.filter(id__among=authors).select_related("account").order_by("id"):
        who = {"account_id": voice.account_id, "account": str(voice.account) if voice.account else None}
        yield {"type": "voice", "id": voice.id, "kind": voice.kind, "label": voice.label, **who}
    yield from _ledger(space_id)
    for model in models:
        if model is Contribution:
            yield from _deliberations(space_id)
        if model is Experience:
            yield from _experiences(rows(Experience), embedded.get("rev", set()), space_id)
        elif model is not Revision:
            merged = Q(canonical_id__gt=F("id")) | Q(canonical_id__lt=F("id"))
            in_order = [~merged, merged] if issubclass(model, Mergeable) else [Q()]
            for part in in_order:
                for batch in sql.in_batches(rows(model).filter(part), 200):
                    yield from (_record_line(record, space_id) for record in batch)
    for changes in sql.in_batches(StatusChange.objects.filter(space_id=space_id)):
        for change in changes:
            columns = {name: getattr(change, name) for name in STATUS_CHANGE}
            yield {"type": "status_change", **columns, "why": change.why}


def commons_items_of(space_id: str) -> dict[str, set[str]]:
    """The ids, by prefix, of what the space refers to in the commons and of all that those need in order to stand."""
    ids: dict[str, set[str]] = defaultdict(set)

    def add(model: Any, condition: Q) -> None:
        ids[model.declaration.id_prefix] |= set(
            model.objects.filter(condition, space_id=COMMONS_ID).values_list("id", flat=True)
        )

    def named(model: Any, column: str, **more: Any) -> Q:
        return Q(id__in=model.objects.filter(space_id=space_id, **more).values(column))

    def of(model: Any, column: str) -> set[str]:
        return set(model.objects.filter(id__among=ids[model.declaration.id_prefix]).values_list(column, flat=True))

    records = record_models().values()
    for model in records:
        for column, target in model.foreign_keys().items():
            if target in records and column in model.declaration.sealed:
                add(target, named(model, column))
    add(Assessment, named(Citation, "cited_id") & Q(experience__deleted=False))
    add(Experience, named(Citation, "cited_id") | Q(id__among=of(Assessment, "experience_id")))
    ids["rev"] = of(Experience, "current_id")
    add(Claim, named(Deliberation, "contradiction_id"))
    ends = named(Claim, "topic") | named(Claim, "target") | Q(id__among=of(Claim, "topic") | of(Claim, "target"))
    add(Subject, ends | Q(id__among=of(Experience, "subject_id")))
    add(SubjectType, ends)
    lineage = Lineage(of(SubjectType, "canonical_id"))
    ids["typ"] |= {parent for parents in lineage.parents.values() for parent in parents}
    ids["clm"] |= {claim_id for parents in lineage.parents.values() for claim_id in parents.values()}
    for model, kind in ((Subject, MERGE_KIND), (SubjectType, TYPE_MERGE.name)):
        add(model, Q(canonical_id__among=of(model, "canonical_id")))
        add(Claim, Q(kind=kind, holds=True, about__among=ids[model.declaration.id_prefix]))
    add(Stance, Q(question_id__among=of(Claim, "question_id"), claim_id__within=ids["clm"], live=True, muted=False))
    add(SubjectName, Q(named_id__among=ids["sub"]))
    add(Identifier, Q(subject_id__among=ids["sub"]))
    add(NameWithdrawal, Q(target_id__among=ids["snm"] | ids["idn"]))
    add(TypeName, Q(named_id__among=ids["typ"]))
    own_fields = FieldName.objects.filter(space_id=space_id).values("key")
    in_use = Claim.objects.filter(space_id=space_id, kind=FACT_KIND).values("predicate")
    public = FieldName.objects.filter(space_id=COMMONS_ID).exclude(key__in=own_fields).exclude(field_key__in=own_fields)
    add(FieldName, Q(id__in=public.filter(field_key__in=public.filter(key__in=in_use).values("field_key"))))
    add(FieldVersion, Q(key__among=of(FieldName, "field_key")))
    return ids


def _record_line(record: Any, space_id: str) -> Line:
    kind = record.declaration.export_name
    line = {"type": kind, "sealed": record.sealed(), "receipt_id": record.receipt_id}
    line["state"] = {name: getattr(record, name) for name in record.declaration.exported_state}
    if isinstance(record, Claim):
        line["state"]["why"] = record.why
    if record.space_id != space_id:
        line["embedded"] = True
        line["state"] |= {"resolution_id": ""} if kind == "claim" else {}
        if kind == "stance":  # only the live ones come along
            line["sealed"].pop("replaces_id", None)
        if kind == "revision" and record.deleted:  # its author, or a moderator, has hidden these words
            line["sealed"] |= {"text": "", "reason": ""}
    return line


def _experiences(experiences: QuerySet[Experience], embedded: set[str], space_id: str) -> Iterator[Line]:
    """Each with its revisions, since the two refer to each other."""
    for batch in sql.in_batches(experiences, 200):
        revisions = defaultdict(list)
        for revision in Revision.objects.filter(experience_id__among=[one.id for one in batch]).order_by("number"):
            if revision.space_id == space_id or revision.id in embedded:
                revisions[revision.experience_id].append(revision)
        for experience in batch:
            yield from (_record_line(record, space_id) for record in (experience, *revisions[experience.id]))


def _ledger(space_id: str) -> Iterator[Line]:
    for entries in sql.batches(entries_of(space_id), 50):
        details = LedgerDetail.objects.defer("seals").in_bulk([entry["id"] for entry in entries])
        for entry in entries:
            detail = details[entry["id"]]
            yield {"type": "ledger_entry", **entry, "author_id": detail.connection_id, "model": detail.source_model}
    for batch in sql.in_batches(ImportedEntry.objects.filter(space_id=space_id), 50):
        yield from ({"type": "earlier_ledger_entry", **entry.content} for entry in batch)


def _deliberations(space_id: str) -> Iterator[Line]:
    """Questions are derived, so a deliberation names its question by one of the answers."""
    answer = Claim.objects.filter(question=OuterRef("question")).order_by("id").values("id")[:1]
    for batch in sql.in_batches(Deliberation.objects.filter(space_id=space_id).annotate(answer=Subquery(answer))):
        for one in batch:
            fields = {name: getattr(one, name) for name in DELIBERATION}
            yield {
                "type": "deliberation",
                **fields,
                "on_question": bool(one.question_id),
                "claim_id": vars(one)["answer"],
            }
