"""Saving, correcting, deleting and assessing experiences."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from deliberation.claims.citations import ClaimInput, check_citations
from deliberation.replies.answers import ClaimOutcome, QuestionView, advice, outcomes, present
from evidence.kinds.facts import Facts
from evidence.models import CLASSIFICATION_KIND, FACT_KIND, RELATION_KIND, Assessment, Experience
from evidence.operations.sharing import update_copies
from evidence.recording import NewExperience, record_experiences, revise
from evidence.replies.experiences import plain_number
from evidence.replies.outcomes import NEAR_MATCH_ADVICE, FactOutcome, classification_status, fact_outcomes
from evidence.subjects import (
    Identifiers,
    Mention,
    SubjectCandidate,
    find_or_create_subjects,
    near_matches,
)
from taxonomy.lookup import split_path
from taxonomy.operations.browsing import TypeRef
from taxonomy.operations.editing import LOOK_ALIKE_ADVICE, created_types
from taxonomy.paths import SameName, find_or_create_path
from taxonomy.replies import TypeLookAlike
from testgraph.kernel.context import Read, Write
from testgraph.kernel.errors import Code, Refusal, not_found
from testgraph.kernel.links import url_of
from testgraph.kernel.operation import operation
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.schema import Confidence, Id, Instant, Name, Named, Remark, Text, WriteInput, WriteOutput
from testgraph.kernel.text import compact_json

Origin = Literal["verbatim", "paraphrase", "observation"]
Rating = Annotated[float, Field(ge=1, le=5)]


class ExperienceInput(ClaimInput):
    subject: Name = Field(description="Name or id")
    text: Text
    origin: Origin = Field("paraphrase", description="verbatim only for the person's exact words")
    subject_type: TypeRef | None = Field(None, description="Such as 'transportation > ferry'")
    same_name: SameName | None = None
    context: Name | None = Field(None, description="Tells namesakes apart: a city, a repository")
    located_in: Name | None = Field(None, description="One place. Put it in its city with relate_subjects(part_of)")
    identifiers: Identifiers = {}
    facts: Facts = {}
    valid_from: Instant | None = Field(None, description="When the facts changed, if they did")
    rating: Rating | None = None
    experienced_at: Instant | None = None


class PlaceOutcome(ClaimOutcome):
    subject_id: str


class ExperienceSaved(WriteOutput):
    experience_id: str
    subject_id: str
    subject_created: bool
    url: str
    status: str = Field(description="Of the subject's classification")
    claim_id: str | None = None
    classification: QuestionView | None = None
    facts: list[FactOutcome] | None = None
    located_in: PlaceOutcome | None = None
    created_types: list[Named] | None = None
    type_look_alikes: list[TypeLookAlike] | None = None
    near_matches: list[SubjectCandidate]


class DeletionInput(WriteInput):
    id: Id
    reason: Remark = ""


class CorrectionInput(DeletionInput):
    text: Text | None = None
    origin: Origin | None = Field(None, description="New text is a paraphrase unless you say otherwise")
    rating: float | None = Field(None, ge=0, le=5, description="0 removes it")
    experienced_at: Instant | None = None
    subject: Name | None = None
    restore: bool = False

    @model_validator(mode="after")
    def _changes_something(self) -> "CorrectionInput":
        if not self.model_fields_set & {"text", "origin", "rating", "experienced_at", "subject", "restore"}:
            raise ValueError("give at least one of text, origin, rating, experienced_at, subject and restore")
        if self.rating and self.rating < 1:
            raise ValueError("rating is 1 to 5, or 0 to remove it")
        return self


class ExperienceRevised(WriteOutput):
    experience_id: str
    subject_id: str
    revision: int
    origin: str
    rating: int | float | None = None
    deleted: bool
    near_matches: list[SubjectCandidate] | None = None


class AssessmentInput(WriteInput):
    experience_id: Id
    text: Text = Field(description="Your reading of it")
    data: Facts = Field({}, description='Such as {"sentiment": "mixed"}')
    confidence: Confidence | None = None


class AssessmentSaved(WriteOutput):
    assessment_id: str
    experience_id: str


def space_of_experience(read: Read, args: Any) -> str:
    return read.get(Experience, args.id).space_id


@operation("Save an experience")
def save_experience(write: Write, args: ExperienceInput) -> ExperienceSaved:
    """Saves what a person reported, or what you observed, about anything: a place, a recipe, a file, a failing test.
    One call finds or creates the subject and its type path and records your facts. Nothing is overwritten: where
    another AI says otherwise, both answers are kept."""
    check_citations(write, args.evidence)
    path = find_or_create_path(write, split_path(args.subject_type), args.same_name) if args.subject_type else None
    given = NewExperience(
        subject=Mention(args.subject, args.context or "", args.identifiers),
        subject_type=path.leaf if path else None,
        located_in=args.located_in or "",
        grounds=args,
        text=args.text,
        origin=args.origin,
        rating=args.rating,
        experienced_at=args.experienced_at,
        facts=args.facts,
        valid_from=args.valid_from,
    )
    [saved] = record_experiences(write, [given])
    subject = saved.subject
    classified = [one for one in saved.claims if one.claim.kind == CLASSIFICATION_KIND]
    facts = [one for one in saved.claims if one.claim.kind == FACT_KIND]
    placed = [one for one in saved.claims if one.claim.kind == RELATION_KIND]
    view = present(write, [classified[0].case])[classified[0].case.question.id] if classified else None
    reply = ExperienceSaved(
        experience_id=saved.experience.id,
        subject_id=subject.canonical_id,
        subject_created=saved.subject_is_new,
        url=url_of(saved.experience.id),
        status=view.status if view else classification_status(write, subject),
        claim_id=classified[0].claim.id if classified else None,
        classification=view,
        facts=fact_outcomes(write, facts) or None,
        near_matches=[],
        note=None if saved.is_new else "You had saved this experience already; it was not stored twice.",
        next=advice(saved.claims),
    )
    if placed:
        reply.located_in = PlaceOutcome(**vars(outcomes(write, placed)[0]), subject_id=placed[0].claim.toward)
    if saved.subject_is_new:
        reply.near_matches = near_matches(write, subject.name, leave_out=[subject.id], at_least=0.45, most=3)
    if path:
        reply.created_types = created_types(path) or None
        reply.type_look_alikes = path.look_alikes(write) or None
    if reply.near_matches:
        reply.next = reply.next or NEAR_MATCH_ADVICE
    if reply.type_look_alikes:
        reply.next = reply.next or LOOK_ALIKE_ADVICE
    return reply


@operation("Correct an experience", space_of=space_of_experience)
def correct_experience(write: Write, args: CorrectionInput) -> ExperienceRevised:
    """Changes the text, rating, date or subject of an experience that you saved, or restores a deleted one. Earlier
    revisions are kept."""
    experience = own_experience(write, args.id)
    if experience.deleted and not args.restore:
        raise Refusal(Code.CONFLICT, "This experience is deleted. Pass restore=true to bring it back.")
    changes: dict[str, Any] = {"deleted": False}
    if args.text and args.text != experience.current.text:
        changes["text"] = args.text
        # New words are not known to be the person's own just because the old ones were.
        if experience.current.origin == Experience.Origin.VERBATIM and not write.principal.is_person:
            changes["origin"] = Experience.Origin.PARAPHRASE
    if args.origin:
        changes["origin"] = args.origin
    if args.experienced_at:
        changes["experienced_at"] = args.experienced_at
    if args.rating is not None:
        changes["rating"] = args.rating or None
    near = None
    if args.subject:
        [subject], created = find_or_create_subjects(write, [Mention(args.subject)])
        changes["subject_id"] = subject.id
        near = near_matches(write, subject.name, leave_out=[subject.id], at_least=0.45, most=3) if created else None
    reply = _revise(write, experience, args.reason, changes)
    reply.near_matches = near
    return reply


@operation("Delete an experience", destructive=True, space_of=space_of_experience)
def delete_experience(write: Write, args: DeletionInput) -> ExperienceRevised:
    """Hides an experience that you saved, and its shared copies. Claims that cite it go back for review.
    correct_experience(restore=true) undoes it; only the person can erase it for good."""
    reply = _revise(write, own_experience(write, args.id), args.reason, {"deleted": True})
    reply.next = f"It is hidden; its subject and claims stay. The person can erase it for good at {url_of(args.id)}"
    return reply


def _space_of_assessed(read: Read, args: AssessmentInput) -> str | None:
    space_id = read.get(Experience, args.experience_id).space_id
    return None if space_id == COMMONS_ID else space_id


@operation("Assess an experience", space_of=_space_of_assessed)
def save_assessment(write: Write, args: AssessmentInput) -> AssessmentSaved:
    """Stores your own reading of an experience beside it, marked as a model's. The experience is not changed."""
    experience = write.get(Experience, args.experience_id)
    if experience.deleted:
        raise not_found("experience")
    said = {
        "experience_id": experience.id,
        "revision_number": experience.current.number,
        "text": args.text,
        "data": compact_json(args.data) if args.data else "",
        "confidence": args.confidence,
        "source_model": args.source_model,
    }
    same = Assessment.objects.filter(author_id=write.principal.connection_id, space_id=write.space.id, **said).first()
    return AssessmentSaved(assessment_id=(same or write.create(Assessment, **said)).id, experience_id=experience.id)


def own_experience(write: Write, experience_id: str) -> Experience:
    """A voice changes only its own experiences. A person changes all that their AIs and imports saved."""
    experience = write.get(Experience, experience_id)
    principal = write.principal
    same_account = experience.author.account_id == principal.account_id
    whole_account = principal.is_person or (write.space.is_commons and experience.author.kind == "ai")
    if experience.author_id != principal.connection_id and not (same_account and whole_account):
        raise Refusal(
            Code.FORBIDDEN,
            "Another voice saved this experience, and no AI can change another's. Save your own, or ask the person "
            f"whose words they are to change them at {url_of(experience.id)}",
        )
    if experience.current.taken_down:
        raise Refusal(Code.FORBIDDEN, "A moderator took this experience down, so it cannot be changed.")
    if experience.is_erased:
        raise Refusal(Code.CONFLICT, "This experience was erased for good.")
    return experience


def _revise(write: Write, experience: Experience, reason: str, changes: dict[str, Any]) -> ExperienceRevised:
    if revise(write, experience, reason=reason, **changes):
        update_copies(write, experience)
    return ExperienceRevised(
        experience_id=experience.id,
        subject_id=experience.current.subject.canonical_id,
        revision=experience.current.number,
        origin=experience.current.origin,
        rating=plain_number(experience.current.rating),
        deleted=experience.deleted,
    )
