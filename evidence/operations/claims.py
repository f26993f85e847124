"""Claims about subjects: their type, their facts, their relations."""

from typing import Any

from django.db.models import Q
from pydantic import Field

from deliberation.claims.asserting import Assertion, Taken, assert_claims
from deliberation.claims.citations import ClaimInput, Grounds, check_citations
from deliberation.claims.merging import SAME_AS
from deliberation.models import Claim
from deliberation.replies.answers import QuestionView, advice, outcomes, present
from deliberation.rule import Status
from evidence.kinds.classification import classification
from evidence.kinds.facts import Facts, fact_assertions
from evidence.kinds.relations import SUBJECT_MERGE, relation
from evidence.models import CLASSIFICATION_KIND, Experience, Subject
from evidence.operations.experiences import NEAR_MATCH_ADVICE, classification_status, fact_lines
from evidence.subjects import (
    Directory,
    Identifiers,
    Known,
    Mention,
    add_aliases,
    add_identifiers,
    brief,
    find_or_create_subjects,
    find_subjects,
    near_matches,
    nearest_home,
)
from taxonomy.fields import fields_for
from taxonomy.lookup import split_path
from taxonomy.operations.browsing import TypeRef
from taxonomy.operations.editing import LOOK_ALIKE_ADVICE, created_types
from taxonomy.paths import SameName, find_or_create_path
from testgraph.kernel.context import Read, Write
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.limits import MAX_BATCH
from testgraph.kernel.operation import operation
from testgraph.kernel.schema import Input, Instant, Name, Output, Remark, WriteOutput
from testgraph.kernel.text import predicate_key

MAX_MATCHED_PER_CALL = 20


class SubjectInput(Input):
    name: Name
    context: Name | None = None
    identifiers: Identifiers = {}


class SubjectResolution(Output):
    match: dict[str, Any] | None
    candidates: list[dict[str, Any]]
    next: str


class ClassificationInput(ClaimInput):
    subject: Name
    subject_type: TypeRef = Field(description="Id, name or path")
    same_name: SameName | None = None


class Classified(WriteOutput):
    subject_id: str
    claim_id: str
    status: str
    blind: bool
    classification: QuestionView
    created_types: list[dict[str, str]] | None = None
    type_look_alikes: list[dict[str, Any]] | None = None


class EnrichmentInput(ClaimInput):
    subject: Name
    facts: Facts = {}
    valid_from: Instant | None = Field(None, description="With evidence: the facts changed then")
    identifiers: Identifiers = {}
    aliases: list[Name] = Field([], max_length=MAX_BATCH)


class Enriched(WriteOutput):
    subject_id: str
    status: str = Field(description="The weakest of the facts' statuses, or the classification's if there are none")
    classification_status: str
    aliases: list[str] | None = None
    identifiers: dict[str, str] | None = None
    facts: list[dict[str, Any]]


class RelationInput(Input):
    source: Name
    relation: Name
    target: Name
    reason: Remark = ""


class RelationsInput(ClaimInput):
    relations: list[RelationInput] = Field(min_length=1, max_length=MAX_BATCH)
    context: Name | None = Field(None, description="Of all subjects named")


class Related(WriteOutput):
    status: str = Field(description="The weakest of the relations' statuses")
    relations: list[dict[str, Any]]
    created_subjects: list[dict[str, Any]]


@operation("Look up a subject")
def resolve_subject(read: Read, args: SubjectInput) -> SubjectResolution:
    """Finds the subject with this name, alias or identifier, and ranks similar ones. Shows no type or facts."""
    mention = Mention(args.name, args.context or "", args.identifiers)
    matches = Directory(read, [mention], read.principal.visible).matches(mention)
    best = nearest_home(matches, read.principal.default_space_id)
    match = brief(read, best[0]) if len(best) == 1 else None
    exact = [
        brief(read, one) | {"why": "same name or identifier"} for one in matches[:10] if not match or one != best[0]
    ]
    near = near_matches(read, args.name, leave_out=[one.canonical_id for one in matches], at_least=0.2, most=10)
    guidance = "Use match.id." if match else "Use a candidate's id only if it is the same thing; else save a new one."
    return SubjectResolution(match=match, candidates=(exact + near)[:10], next=guidance)


@operation("Classify a subject")
def classify_subject(write: Write, args: ClassificationInput) -> Classified:
    """Gives your own answer to what type a subject is. Answer from the evidence before you fetch the subject: only
    such blind agreement can confirm. A different answer is kept beside the others."""
    check_citations(write, args.evidence)
    [subject] = find_subjects(write, [Mention(args.subject)])
    grown = find_or_create_path(write, split_path(args.subject_type), args.same_name)
    [taken] = assert_claims(write, [classification(subject, grown.leaf, args)])
    view, alike = present(write, [taken.case])[taken.case.question.id], grown.look_alikes(write)
    return Classified(
        subject_id=subject.canonical_id,
        claim_id=taken.claim.id,
        status=view.status,
        blind=taken.stance.blind,
        classification=view,
        created_types=created_types(grown) or None,
        type_look_alikes=alike or None,
        next=advice([taken]) or (LOOK_ALIKE_ADVICE if alike else None),
    )


@operation("Add facts to a subject")
def enrich_subject(write: Write, args: EnrichmentInput) -> Enriched:
    """Adds facts, identifiers or aliases to an existing subject. A value that differs from another AI's is kept as a
    rival. The fact active (true or false) says whether the subject holds now."""
    if not (args.facts or args.identifiers or args.aliases):
        raise Refusal(Code.INVALID_INPUT, "Give at least one of facts, identifiers and aliases.")
    check_citations(write, args.evidence)
    [subject] = find_subjects(write, [Mention(args.subject)])
    require_enrichable(write, subject)
    add_aliases(write, subject, args.aliases)
    add_identifiers(write, subject, args.identifiers)
    fields = fields_for(write.space.id, map(predicate_key, args.facts))
    taken = assert_claims(write, fact_assertions(write, subject, args.facts, fields, args, args.valid_from))
    classified = classification_status(write, subject)
    undated = args.valid_from and not args.evidence
    return Enriched(
        subject_id=subject.canonical_id,
        status=_weakest(taken) if taken else classified,
        classification_status=classified,
        aliases=args.aliases or None,
        identifiers=args.identifiers or None,
        facts=fact_lines(write, taken),
        note="valid_from starts a new period only with evidence: cite an experience that reports the change."
        if undated
        else None,
        next=advice(taken),
    )


@operation("Relate subjects")
def relate_subjects(write: Write, args: RelationsInput) -> Related:
    """Claims relations between subjects, creating missing ones. causes, requires and contradicts feed trace_graph and
    check_plan; located_in and part_of feed search; same_as merges the source into the target, and withdrawing it
    undoes that. Any other relation is kept as given."""
    check_citations(write, args.evidence)
    ends = [Mention(name, args.context or "") for one in args.relations for name in (one.source, one.target)]
    subjects, created = find_or_create_subjects(write, ends)
    new_ids, assertions = [subject.id for subject in created], []
    for given, source, target in zip(args.relations, subjects[::2], subjects[1::2], strict=True):
        if predicate_key(given.relation) == SAME_AS and target.id in new_ids and source.id not in new_ids:
            source, target = target, source  # a new word must not take over a subject that has a history
        grounds = args.model_copy(update={"reason": given.reason or args.reason})
        assertions.append(relation_assertion(write, source, given.relation, target, grounds))
    taken = assert_claims(write, assertions)
    lines = outcomes(write, taken)
    for line, one, source, target in zip(lines, taken, subjects[::2], subjects[1::2], strict=True):
        line |= {"source_id": source.canonical_id, "target_id": target.canonical_id} if len(taken) <= 100 else {}
        line |= {"merged": one.claim.holds} if one.claim.kind == SUBJECT_MERGE.name else {}

    merging, listed = {one.claim.topic for one in taken if one.claim.kind == SUBJECT_MERGE.name}, []
    for position, subject in enumerate(created):
        near = (
            near_matches(write, subject.name, leave_out=new_ids, at_least=0.45, most=3)
            if position < MAX_MATCHED_PER_CALL and subject.id not in merging
            else []
        )
        listed.append({"id": subject.id, "name": subject.name} | ({"near_matches": near} if near else {}))
    write.catch_up()
    notes = [
        advice(taken),
        "Contradicting subjects both hold: tell the user, and fetch the deliberation_id."
        if write.contradictions
        else None,
        NEAR_MATCH_ADVICE if any("near_matches" in one for one in listed) else None,
        "A merge in a shared space waits for a second voice."
        if any(line.get("merged") is False for line in lines)
        else None,
    ]
    return Related(
        status=_weakest(taken), relations=lines, created_subjects=listed, next=" ".join(filter(None, notes)) or None
    )


def relation_assertion(write: Write, source: Known, name: str, target: Known, grounds: Grounds) -> Assertion:
    if (key := predicate_key(name)) != SAME_AS:
        built_in = key in ("causes", "requires", "contradicts", "located_in", "part_of")
        return relation(source, key, target, grounds, as_given="" if built_in or name == key else name)
    for subject in (source, target):
        require_enrichable(write, subject)
    ends = Subject.objects.in_bulk([source.id, target.id])
    return SUBJECT_MERGE.proposal(write, ends[source.id], ends[target.id], grounds)


def require_enrichable(write: Write, subject: Known) -> None:
    """While its type is in doubt, only those with a stake in a subject may build on it."""
    pending = Claim.objects.filter(about=subject.canonical_id, kind=CLASSIFICATION_KIND, leads=True, counted=True)
    pending = pending.filter(space_id__within=[write.space.id], question__status__in=[Status.PROPOSED, Status.DISPUTED])
    if write.space.id in write.principal.rules_in or not pending.exists():
        return
    mine = Q(author__account_id=write.principal.account_id) | Q(author_id=write.principal.connection_id)
    owns = Subject.objects.filter(mine, canonical_id=subject.canonical_id).usable_in(write.space.id)
    reviewed = Experience.objects.filter(mine, subject__canonical_id=subject.canonical_id, deleted=False)
    if not (owns.exists() or reviewed.visible_to(write.principal).exists()):
        raise Refusal(
            Code.CLASSIFICATION_REVIEW_REQUIRED,
            "This subject's type is not settled. Read its experiences with search, give your own answer with "
            f'classify_subject(subject="{subject.canonical_id}", subject_type=...), then try again. Saving your own '
            "experience of it with save_experience is always open, facts included.",
        )


def _weakest(taken: list[Taken]) -> str:
    from_weakest = [
        Status.DISPUTED,
        Status.OUTVOTED,
        Status.RETIRED,
        Status.PROPOSED,
        Status.AGREED,
        Status.CONFIRMED,
        Status.VERIFIED,
    ]
    return min((Status(one.claim.status) for one in taken), key=from_weakest.index)
