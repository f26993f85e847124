"""Questions put for blind review: with the evidence, and without the answers."""

import json
import re
from collections.abc import Sequence

from pydantic import Field

from deliberation.claims.kinds import KINDS, QuestionKind
from deliberation.models import Claim, Question
from deliberation.replies.answers import word
from evidence.models import FACT_KIND
from taxonomy.fields import fields_for
from testgraph.kernel.context import Read
from testgraph.kernel.schema import Output
from testgraph.kernel.text import shorten

SHAPES = {str: "text", int: "a number", float: "a number", bool: "true or false", list: "a list", dict: "an object"}
EVIDENCE_PER_QUESTION = 2


class Excerpt(Output):
    id: str
    text: str
    origin: str


class WorkItem(Output):
    question_id: str
    kind: str
    about_id: str
    subject_id: str | None = None
    claim_id: str | None = None
    question: str
    expects: str
    field: str | None = None
    schema_text: str | None = Field(None, serialization_alias="schema")
    space: str
    evidence: list[Excerpt]
    why: str


def work_items(read: Read, page: Sequence[tuple[Question, str]]) -> list[WorkItem]:
    """An item for each question of one space, given with the reason for asking it."""
    reasons = {question.id: why for question, why in page}
    items: dict[str, WorkItem] = {}
    for kind in KINDS.values():
        if questions := [question for question, _ in page if question.kind == kind.name]:
            items |= {item.question_id: item for item in _items_of_kind(read, kind, questions, reasons)}
    return [items[question.id] for question, _ in page]


def _items_of_kind(
    read: Read, kind: QuestionKind, questions: list[Question], reasons: dict[str, str]
) -> list[WorkItem]:
    evidence = kind.evidence(read, questions, EVIDENCE_PER_QUESTION)
    open_ended = kind.ask(read, questions)
    claims = {}
    if open_ended:
        texts = open_ended
    else:
        claims = {claim.question_id: claim for claim in Claim.objects.filter(question__in=questions, leads=True)}
        wordings = word(read, list(claims.values()))
        texts = [wordings[claims[question.id].id].question for question in questions]
    items = [
        WorkItem(
            question_id=question.id,
            kind=kind.name,
            about_id=question.about,
            subject_id=question.about if open_ended else None,
            claim_id=None if open_ended else claims[question.id].id,
            question=text,
            expects="a type name or path" if open_ended else "agree or disagree",
            space=read.space_name(question.space_id),
            evidence=[
                Excerpt(id=line.id, text=shorten(line.text, 600), origin=line.origin)
                for line in evidence.get(question.id, ())
            ],
            why=reasons[question.id],
        )
        for question, text in zip(questions, texts, strict=True)
    ]
    if kind.name == FACT_KIND:
        _describe_values(items, questions)
    return items


def _describe_values(items: list[WorkItem], questions: list[Question]) -> None:
    fields = fields_for(questions[0].space_id, (question.predicate for question in questions))
    shapes = _shapes(questions)
    for item, question in zip(items, questions, strict=True):
        item.field = question.predicate
        item.expects = shapes.get(question.id, "the value")
        if field := fields.get(question.predicate):
            item.schema_text = shorten(field.schema, 300)
            if field.many:
                item.expects = "a list of values"


def _shapes(questions: list[Question]) -> dict[str, str]:
    """The form of each fact's value, so that 9 and "09:00" do not become a dispute. It gives no value away."""
    shapes = {}
    leading = Claim.objects.filter(question__in=questions, leads=True)
    for question_id, content in leading.values_list("question", "content"):
        value = json.loads(content)["value"]
        shapes[question_id] = f"the value, as {SHAPES[type(value)]}"
        if isinstance(value, str) and re.fullmatch(r"\d{1,4}([-:/]\d{2}){1,2}", value):
            shapes[question_id] += f" like {re.sub('[0-9]', 'N', value)}"
    return shapes
