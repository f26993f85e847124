"""`save_experience`. The words are kept even if a detail that came with them cannot be."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from deliberation.claims.batch import Taken
from deliberation.claims.citations import ClaimInput, check_citations
from deliberation.relaying import Relayed, relay_for
from deliberation.replies.advice import advice
from deliberation.replies.answers import ClaimOutcome, QuestionView, outcomes, present
from evidence.known import Known
from evidence.models import CLASSIFICATION_KIND, FACT_KIND, RELATION_KIND
from evidence.recording import NewExperience, Recorded, record_experiences
from evidence.replies.attachment import Attachment, attachment
from evidence.replies.outcomes import (
    NEAR_MATCH_ADVICE,
    FactOutcome,
    classification_status,
    fact_advice,
    fact_outcomes,
    parentless_place_advice,
)
from evidence.review.items import WorkItem
from evidence.review.passing import question_in_passing
from evidence.review.wording import follow_up_questions
from evidence.similar import SubjectCandidate, candidates_for_saved
from evidence.stating import NO_TERMS, FactDates, settle_other_values
from evidence.subjects import Identifiers, Mention, find_or_create_subjects
from evidence.values import NULL_VALUE, FactsOrNulls
from taxonomy.lookup import matching_types, preferred, split_path
from taxonomy.operations.browsing import TypeRef
from taxonomy.operations.editing import LOOK_ALIKE_ADVICE, created_types
from taxonomy.paths import ResolvedPath, SameName, find_or_create_path
from taxonomy.replies import TypeLookAlike
from testgraph.kernel.context import Write
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.links import url_of
from testgraph.kernel.operation import operation
from testgraph.kernel.schema import Moment, Name, Named, Output, Text, WriteOutput
from testgraph.kernel.text import name_key

Origin = Literal["verbatim", "paraphrase", "observation"]


def _a_rating_or_none(rating: float) -> float:
    if 0 < rating < 0.5:
        raise ValueError("is 0.5 to 5, or 0 for none")
    return rating


Rating = Annotated[float, Field(ge=0, le=5), AfterValidator(_a_rating_or_none)]


class ExperienceInput(Relayed, FactDates, ClaimInput):
    subject: Name = Field(description='Name or id; "me" for the person')
    text: Text
    origin: Origin = Field("paraphrase", description="verbatim only for the person's exact words")
    subject_type: TypeRef | None = Field(None, description="Such as 'transportation > ferry'")
    same_name: SameName | None = None
    context: Name | None = Field(None, description="Tells namesakes apart: a city, a repository")
    located_in: Name | None = Field(None, description="One place. Put it in its city with relate_subjects(part_of)")
    identifiers: Identifiers = {}
    facts: FactsOrNulls = {}
    rating: Rating = Field(0, description="0.5 to 5")
    experienced_at: Moment | None = None


class PlaceOutcome(ClaimOutcome):
    subject_id: str


class Candidate(Named):
    path: str | None = None
    context: str | None = None


class Unsettled(Output):
    """A detail that was not stored."""

    argument: str
    field: str | None = None
    problem: str
    candidates: list[Candidate] | None = None
    settle_with: str = ""


class ExperienceSaved(WriteOutput):
    always_has_space_id = False  # a chat reads many of these, so each byte counts

    experience_id: str
    subject_id: str
    subject_created: bool
    url: str
    type_status: str = Field(description="Of the subject's type. It says nothing about the words")
    claim_id: str | None = Field(None, description="The type that this call gave")
    status: str | None = Field(None, description="Of that claim's question")
    classification: QuestionView | None = Field(None, description="Only if the subject has been given other types too")
    facts: list[FactOutcome] | None = None
    located_in: PlaceOutcome | None = None
    unsettled: list[Unsettled] | None = None
    attached_to: Attachment | None = Field(None, description="What the subject already had")
    created_types: list[Named] | None = None
    type_look_alikes: list[TypeLookAlike] | None = None
    near_matches: list[SubjectCandidate]
    questions: list[WorkItem] | None = Field(None, description="If your type differs from an earlier one")
    question: WorkItem | None = None


_CALLS = {
    "subject_type": 'classify_subject(subject="{id}", subject_type=...), with a candidate\'s id or with same_name',
    "located_in": 'relate_subjects(relations=[{{"source": "{id}", "relation": "located_in", "target": ...}}])',
    "facts": 'enrich_subject(subject="{id}", facts=..., evidence=["{experience_id}"])',
}


@operation("Save an experience")
def save_experience(write: Write, args: ExperienceInput) -> ExperienceSaved:
    """Remember this: save a note, memory, preference or review that the person told you, or what you observed, about
    them or anything. It finds or creates the subject and its type, and records your facts. A new value joins a fact's
    earlier ones unless you give valid_from or earlier."""
    check_citations(write, args.evidence)
    details = _Details(write)
    path = details.type_path(args.subject_type, args.same_name)
    place = details.place(args.located_in, args.subject)
    dating = args.dating(args.experienced_at or "")
    given = NewExperience(
        subject=Mention(args.subject, args.context or "", args.identifiers),
        text=args.text,
        origin=args.origin,
        rating=args.rating or None,
        date=args.experienced_at or "",
        subject_type=path.leaf if path else None,
        place=place,
        facts=details.facts_with_values(args.facts),
        terms=replace(NO_TERMS, grounds=args, dating=dating, relay=relay_for(write, args)),
    )
    [saved] = record_experiences(write, [given])
    other_values = settle_other_values(write, saved.claims, saved.terms)

    reply = _reply(write, saved, path, args.subject)
    facts = [one for one in saved.claims if one.claim.kind == FACT_KIND]
    reply.facts = fact_outcomes(write, facts, other_values) or None
    for one in details.unsettled:
        one.settle_with = _CALLS[one.argument].format(id=reply.subject_id, experience_id=reply.experience_id)
    reply.unsettled = details.unsettled or None

    notes = [
        "The words are saved, but not what `unsettled` lists: make its settle_with call." if reply.unsettled else None,
        advice(saved.claims),
        fact_advice(facts, reply.facts or [], dating),
        parentless_place_advice(place.id) if place and details.place_is_new else None,
        LOOK_ALIKE_ADVICE if reply.type_look_alikes else None,
    ]
    reply.next = " ".join(filter(None, notes)) or None
    reply.questions = follow_up_questions(write, saved.claims)
    reply.question = None if reply.questions else question_in_passing(write)
    write.advising.append(partial(_offer_near_matches, write, saved, reply))
    return reply


def _offer_near_matches(write: Write, saved: Recorded, reply: ExperienceSaved) -> None:
    reply.near_matches = candidates_for_saved(write, saved.subject, is_new=saved.subject_is_new)
    if reply.near_matches:
        reply.next = " ".join(filter(None, [reply.next, NEAR_MATCH_ADVICE]))


def _reply(write: Write, saved: Recorded, path: ResolvedPath | None, named_as: str) -> ExperienceSaved:
    subject = saved.subject
    classified = next((one for one in saved.claims if one.claim.kind == CLASSIFICATION_KIND), None)
    reply = ExperienceSaved(
        experience_id=saved.experience.id,
        subject_id=subject.canonical_id,
        subject_created=saved.subject_is_new,
        url=url_of(saved.experience.id),
        type_status=classified.case.question.status if classified else classification_status(write, subject),
        near_matches=[],
    )
    if not saved.is_new:
        reply.note = "You had saved this experience already; it was not stored twice."
    elif not saved.subject_is_new:
        reply.attached_to = attachment(write, subject, named_as)
    if classified:
        reply.claim_id = classified.claim.id
        reply.status = reply.type_status
        write.show([classified.claim.id])
        if _has_more_to_say(classified):
            reply.classification = present(write, [classified.case])[classified.case.question.id]
    if placed := [one for one in saved.claims if one.claim.kind == RELATION_KIND]:
        reply.located_in = PlaceOutcome(**vars(outcomes(write, placed)[0]), subject_id=placed[0].claim.toward)
    if path:
        reply.created_types = created_types(path) or None
        reply.type_look_alikes = path.look_alikes(write) or None
    return reply


def _has_more_to_say(classified: Taken) -> bool:
    """Than that the type given is the only one, which `claim_id` and `status` tell."""
    question = classified.case.question
    is_alone = len(classified.case.claims) == 1 and classified.claim.holds
    return not is_alone or question.is_open or question.evidence_lost


class _Details:
    """Resolves what came with the words, and notes what it had to leave out."""

    def __init__(self, write: Write) -> None:
        self.write = write
        self.unsettled: list[Unsettled] = []
        self.place_is_new = False

    def type_path(self, text: str | None, same_name: SameName | None) -> ResolvedPath | None:
        if not text:
            return None
        try:
            terms = split_path(text)
            if len(found := preferred(self.write, matching_types(self.write, terms))) == 1:
                return ResolvedPath(found[0])
            with self.write.attempt():
                return find_or_create_path(self.write, terms, same_name)
        except Refusal as refusal:
            self._leave_out("subject_type", refusal)
            return None

    def place(self, name: str | None, subject_name: str) -> Known | None:
        if not name or name_key(name) == name_key(subject_name):
            return None
        try:
            [place], created = find_or_create_subjects(self.write, [Mention(name)])
        except Refusal as refusal:
            self._leave_out("located_in", refusal)
            return None
        self.place_is_new = bool(created)
        return place

    def facts_with_values(self, facts: dict[str, Any]) -> dict[str, Any]:
        for name in (name for name, value in facts.items() if value is None):
            self.unsettled.append(Unsettled(argument="facts", field=name, problem=f"In facts, {NULL_VALUE}."))
        return {name: value for name, value in facts.items() if value is not None}

    def _leave_out(self, argument: str, refusal: Refusal) -> None:
        if refusal.code is Code.LIMIT_EXCEEDED or self.write.principal.is_person:  # a form keeps the words, and asks
            raise refusal
        candidates = [Candidate.model_validate(one) for one in refusal.suggestions[:5]]
        self.unsettled.append(Unsettled(argument=argument, problem=refusal.message, candidates=candidates or None))
