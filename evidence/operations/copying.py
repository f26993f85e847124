"""Copying chosen subjects from a person's own space to a team."""

from dataclasses import replace

from django.db.models import Q
from pydantic import Field

from deliberation.claims.asserting import assert_claims
from deliberation.claims.citations import Grounds
from deliberation.models import Claim
from deliberation.rule import Dating
from evidence.kinds.classification import classification
from evidence.kinds.relations import relation
from evidence.models import CLASSIFICATION_KIND, RELATION_KIND, Subject
from evidence.relation_names import read_relation
from evidence.subjects import Mention, find_or_create_subjects
from taxonomy.graph import path_names
from taxonomy.paths import place_path
from testgraph.kernel.context import Read, Write
from testgraph.kernel.errors import Code, Refusal, not_found
from testgraph.kernel.limits import MAX_BATCH
from testgraph.kernel.operation import operation
from testgraph.kernel.schema import Id, WriteInput, WriteOutput


class CopyInput(WriteInput):
    subject_ids: list[Id] = Field(min_length=1, max_length=MAX_BATCH)


class Copied(WriteOutput):
    subjects: int
    relations: int


@operation("Copy subjects to a team", audience="person")
def copy_subjects(write: Write, args: CopyInput) -> Copied:
    """Names, contexts, types and the relations among them, as the person's proposals. No experience or fact goes."""
    if write.space.kind != "team":
        raise Refusal(Code.INVALID_INPUT, "Subjects can be copied to a team only.")
    home = write.principal.default_space_id
    chosen = list(Subject.objects.filter(id__among=args.subject_ids, space_id__within=[home]).order_by("id"))
    if len(chosen) < len(set(args.subject_ids)):
        raise not_found("subject in your personal space")
    mentions = [Mention(subject.name, subject.context, only_without_context=not subject.context) for subject in chosen]
    copies = dict(
        zip((subject.canonical_id for subject in chosen), find_or_create_subjects(write, mentions)[0], strict=True)
    )

    among = Q(kind=RELATION_KIND, toward__within=copies) | Q(kind=CLASSIFICATION_KIND)
    claims = Claim.objects.filter(among, about__among=copies, space_id__within=[home], holds=True, leads=True)
    assertions, relations = [], 0
    for claim in claims.order_by("id"):
        if claim.kind == CLASSIFICATION_KIND:
            subject_type = place_path(write, path_names(Read(write.principal), claim.toward))
            assertions.append(classification(copies[claim.about], subject_type, Grounds()))
        elif copies[claim.about].canonical_id != copies[claim.toward].canonical_id:
            source, target = copies[claim.about], copies[claim.toward]
            if read_relation(claim.predicate).inverse:
                source, target = target, source
            copied = relation(source, claim.predicate, target, Grounds(), as_given=claim.content)
            assertions.append(replace(copied, dating=Dating(claim.valid_from, claim.valid_until)))
            relations += 1
    assert_claims(write, assertions)
    return Copied(subjects=len(copies), relations=relations)
