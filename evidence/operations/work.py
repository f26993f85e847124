"""Blind review: the questions where a voice helps most, with the evidence and without the answers."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import Field, TypeAdapter, ValidationError, WithJsonSchema

from deliberation.claims.asserting import Assertion, Taken, assert_claims, take_stances
from deliberation.claims.citations import Grounds, check_citations
from deliberation.claims.kinds import KINDS
from deliberation.families import family_of
from deliberation.models import Claim, Contribution, Deliberation, Question, Stance
from deliberation.replies.answers import advice, outcomes, word
from deliberation.replies.history import question_of
from deliberation.rule import Status
from evidence.kinds.classification import classification
from evidence.kinds.facts import Facts, fact_assertions
from evidence.models import CLASSIFICATION_KIND, FACT_KIND, MERGE_KIND, Experience, Subject
from evidence.subjects import as_known
from taxonomy.fields import fields_for
from taxonomy.kinds import TYPE_MERGE
from taxonomy.lookup import split_path
from taxonomy.paths import SameName, find_or_create_path
from testgraph.kernel.context import Read, Write
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.limits import MAX_BATCH
from testgraph.kernel.models import LedgerDetail, Sighting
from testgraph.kernel.operation import operation
from testgraph.kernel.paging import PAGE_BUDGET, fit, read_cursor, write_cursor
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.schema import Cursor, Id, Input, Name, Output, WriteInput, WriteOutput
from testgraph.kernel.text import shorten

OPEN_ENDED = (CLASSIFICATION_KIND, FACT_KIND)
JSON_TYPES = ("string", "number", "boolean", "array", "object")
SHAPES = {str: "text", int: "a number", float: "a number", bool: "true or false", list: "a list", dict: "an object"}
MAX_DELIBERATIONS = 10
EVIDENCE_PER_QUESTION = 2


class WorkInput(Input):
    space: Name | None = None
    limit: int = Field(20, ge=1, le=50)
    cursor: Cursor | None = None


class WorkList(Output):
    items: list[dict[str, Any]]
    deliberations: list[dict[str, Any]]
    next_cursor: str | None
    next: str


class AnswerInput(Grounds):
    question_id: Id
    answer: Annotated[Any, WithJsonSchema({"anyOf": [{"type": name} for name in JSON_TYPES]})]


class AnswersInput(WriteInput):
    answers: list[AnswerInput] = Field(min_length=1, max_length=MAX_BATCH)
    same_name: SameName | None = None


class Answered(WriteOutput):
    results: list[dict[str, Any]]


@operation("List what needs review")
def list_work(read: Read, args: WorkInput) -> WorkList:
    """Start here when asked to review what other AIs saved. Gives open questions with the human evidence and without
    the others' answers, then the deliberations waiting for you. Reply to all in one answer_work call, and do not
    fetch their subjects first."""
    principal = read.principal
    spaces = (
        [principal.find_space(args.space).id]
        if args.space
        else sorted(principal.spaces, key=lambda id: (id != principal.default_space_id, id == COMMONS_ID, id))
    )
    queues = [(space_id, *queue) for space_id in spaces for queue in _queues(read, space_id)]
    start, before = read_cursor(args.cursor, list[Any]([0, ""]))
    picked: list[tuple[int, str, Question]] = []
    for index, (space_id, why, questions) in list(enumerate(queues))[start:]:
        if index == start and before:
            questions = questions.filter(id__lt=before)
        picked += [(index, why, question) for question in questions.order_by("-id")[: args.limit + 1 - len(picked)]]
        if len(picked) > args.limit or (picked and space_id != picked[0][2].space_id):
            break
    # One page holds one space, since one write answers it.
    page = [one for one in picked[: args.limit] if one[2].space_id == picked[0][2].space_id]
    waiting = [] if args.cursor else _deliberations_waiting(read, spaces)
    items = fit(_items(read, page), PAGE_BUDGET - 6_000)
    last = page[len(items) - 1] if items else None
    return WorkList(
        items=list(
            {(one["about_id"], one["kind"], one.get("field"), one.get("claim_id")): one for one in items}.values()
        ),
        deliberations=waiting,
        next_cursor=write_cursor([last[0], last[2].id]) if last and len(items) < len(picked) else None,
        next=(
            "Answer from the evidence alone, all in one answer_work call, and skip what it does not tell you. "
            "For a type, resolve_subject_type finds the name in use."
            if items
            else "Fetch each deliberation, then use submit_contribution."
            if waiting
            else "Nothing needs your review."
        ),
    )


def _space_of_answers(read: Read, args: AnswersInput) -> str:
    return read.get(Question, args.answers[0].question_id).space_id


@operation("Answer questions from list_work", space_of=_space_of_answers)
def answer_work(write: Write, args: AnswersInput) -> Answered:
    """Answers many questions from list_work at once. Each answer is what its `expects` says: a type name or path, a
    fact's value, or agree or disagree."""
    questions = [write.get(Question, one.question_id) for one in args.answers]
    if any(question.space_id != write.space.id for question in questions):
        raise Refusal(Code.WRONG_SPACE, "These questions are in several spaces. Answer each space in its own call.")
    taken: list[tuple[Question, Taken]] = []
    for position, (question, given) in enumerate(zip(questions, args.answers, strict=True)):
        try:
            check_citations(write, given.evidence)
            taken += [(question, one) for one in _answer(write, question, given, args.same_name)]
        except Refusal as refusal:
            refusal.message = f"In answers.{position} (none was recorded): {refusal.message}"
            raise
    all_taken = [one for _, one in taken]
    lines = outcomes(write, all_taken)
    return Answered(
        results=[
            line | {"question_id": question.id, "question_status": one.case.question.status}
            for (question, one), line in zip(taken, lines, strict=True)
        ],
        next=advice(all_taken),
    )


def _answer(write: Write, question: Question, given: AnswerInput, same_name: SameName | None) -> list[Taken]:
    if question.kind not in OPEN_ENDED:
        stance = {True: "agree", False: "disagree"}[given.answer] if isinstance(given.answer, bool) else given.answer
        claim = question.claims.filter(leads=True).first()
        if stance not in ("agree", "disagree") or claim is None:
            raise Refusal(Code.INVALID_INPUT, "answer must be agree or disagree, to a question that list_work gave.")
        return take_stances(write, [(claim, stance, given)])
    subject = as_known(Subject.objects.get(id=question.about))
    if question.kind == CLASSIFICATION_KIND:
        if not isinstance(given.answer, str):
            raise Refusal(Code.INVALID_INPUT, "answer must be a type's id, name or path.")
        grown = find_or_create_path(write, split_path(given.answer), same_name)
        return assert_claims(write, [classification(subject, grown.leaf, given)])
    try:
        facts = TypeAdapter(Facts).validate_python({question.predicate: given.answer})
    except ValidationError:
        raise Refusal(Code.INVALID_INPUT, "answer must be the fact's value.") from None
    assertions = fact_assertions(write, subject, facts, fields_for(write.space.id, facts), given)
    return assert_claims(write, [Assertion(**{**vars(one), "period": question.period}) for one in assertions])


def _queues(read: Read, space_id: str) -> Iterator[tuple[str, QuerySet[Question]]]:
    """In the order of how much a new voice helps."""
    voice = read.principal.voice_in(space_id)
    viewer = {"connection_id" if voice == read.principal.connection_id else "account_id": voice}
    own_stance = Stance.objects.filter(question=OuterRef("pk"), voice=voice, live=True)
    seen = Exists(
        Claim.objects.filter(
            Exists(Sighting.objects.filter(record_id=OuterRef("id"), **viewer)), question=OuterRef("pk")
        )
    )
    reports = Experience.objects.filter(subject__canonical_id=OuterRef("about"), deleted=False)
    questions = Question.objects.filter(space_id=space_id)
    new = questions.filter(~Exists(own_stance), evidence_lost=False)
    blind = new.filter(~seen, Exists(reports.filter(space_id__within={space_id, COMMONS_ID})))

    for kind in OPEN_ENDED:
        yield (
            "Other voices disagree, so a blind answer helps most here.",
            blind.filter(status=Status.DISPUTED, kind=kind),
        )
    yield (
        "Its evidence was deleted. Answer if what remains tells you.",
        questions.filter(evidence_lost=True).filter(
            Q(kind__in=OPEN_ENDED) & (~Exists(own_stance) | Exists(own_stance.filter(grounded=False)))
        ),
    )
    yield "A merge is proposed.", new.filter(status=Status.PROPOSED, kind__in=(MERGE_KIND, TYPE_MERGE.name))
    for status in (Status.PROPOSED, Status.AGREED):
        for kind in OPEN_ENDED:
            yield "It has no independent confirmation yet.", blind.filter(status=status, kind=kind)
    yield "It is disputed.", new.filter(~Q(kind__in=OPEN_ENDED) | seen, status=Status.DISPUTED)


def _items(read: Read, page: list[tuple[int, str, Question]]) -> list[dict[str, Any]]:
    items = {}
    for kind in KINDS.values():
        if not (questions := [question for _, _, question in page if question.kind == kind.name]):
            continue
        evidence, asked = kind.evidence(read, questions, EVIDENCE_PER_QUESTION), kind.ask(read, questions)
        claims = {} if asked else {c.question_id: c for c in Claim.objects.filter(question__in=questions, leads=True)}
        wordings = word(read, list(claims.values()))
        fields = fields_for(questions[0].space_id, (q.predicate for q in questions if kind.name == FACT_KIND))
        shapes = _shapes(questions) if kind.name == FACT_KIND else {}
        for position, question in enumerate(questions):
            item: dict[str, Any] = {"question_id": question.id, "kind": kind.name, "about_id": question.about}
            if asked:
                item |= {"subject_id": question.about, "question": asked[position], "expects": "a type name or path"}
            else:
                claim = claims[question.id]
                item |= {"claim_id": claim.id, "question": wordings[claim.id].question, "expects": "agree or disagree"}
            if kind.name == FACT_KIND:
                field = fields.get(question.predicate)
                item |= {
                    "field": question.predicate,
                    "expects": "a list of values" if field and field.many else shapes.get(question.id, "the value"),
                }
                item |= {"schema": shorten(field.schema, 300)} if field else {}
            item["space"] = read.space_name(question.space_id)
            item["evidence"] = [
                {"id": line["id"], "text": shorten(line["text"], 600), "origin": line["origin"]}
                for line in evidence.get(question.id, ())
            ]
            items[question.id] = item
    return [items[question.id] | {"why": why} for _, why, question in page]


def _shapes(questions: list[Question]) -> dict[str, str]:
    """The form of each fact's value, so that 9 and "09:00" do not become a dispute. It gives no value away."""
    shapes = {}
    for question_id, content in Claim.objects.filter(question__in=questions, leads=True).values_list(
        "question", "content"
    ):
        value = json.loads(content)["value"]
        shapes[question_id] = f"the value, as {SHAPES[type(value)]}"
        if isinstance(value, str) and re.fullmatch(r"\d{1,4}([-:/]\d{2}){1,2}", value):
            shapes[question_id] += f" like {re.sub('[0-9]', 'N', value)}"
    return shapes


def _deliberations_waiting(read: Read, space_ids: list[str]) -> list[dict[str, Any]]:
    """Those that concern this voice, and in which someone else has spoken since it did."""
    principal = read.principal
    voices = {principal.voice_in(space_id) for space_id in space_ids}
    mine = Contribution.objects.filter(deliberation=OuterRef("pk"), voice__in=voices).exclude(
        kind=Contribution.Kind.OPENING
    )
    later = Contribution.objects.filter(deliberation=OuterRef("deliberation"), id__gt=OuterRef("id"))
    party = Exists(Stance.objects.filter(question=OuterRef("question"), voice__in=voices, live=True))
    opened = Exists(Contribution.objects.filter(deliberation=OuterRef("pk"), kind=Contribution.Kind.OPENING))
    running = Deliberation.objects.filter(party | opened | Q(question=None), space_id__in=space_ids, closed_at=None)
    running = running.exclude(Exists(mine.exclude(Exists(later.exclude(voice__in=voices)))))
    candidates = list(
        running.select_related("question", "contradiction").order_by("opened_at")[: MAX_DELIBERATIONS * 5]
    )

    openings = Contribution.objects.filter(deliberation__in=candidates, kind=Contribution.Kind.OPENING)
    addressed = {one.deliberation_id: one.addressed_to for one in openings if one.voice not in voices}
    declared = LedgerDetail.objects.filter(connection_id=principal.connection_id).order_by("-entry_id")
    families = {family_of(principal.label), *map(family_of, declared.values_list("source_model", flat=True)[:1])}
    for_others = {
        id for id, model in addressed.items() if model and family_of(model) not in families and declared.exists()
    }
    waiting = [one for one in candidates if one.question_id or one.id not in for_others][:MAX_DELIBERATIONS]
    asked = question_of(read, waiting, may_show=False)
    return [
        {"deliberation_id": one.id, "question": shorten(asked[one.id], 400), "space": read.space_name(one.space_id)}
        | ({"addressed_to": addressed[one.id]} if addressed.get(one.id) else {})
        for one in waiting
    ]
