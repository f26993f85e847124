"""Answering the questions that `list_work` gave."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError, WithJsonSchema

from deliberation.claims.asserting import assert_claims, take_stances
from deliberation.claims.batch import Taken
from deliberation.claims.citations import Grounds, check_citations
from deliberation.models import Question, Stance
from deliberation.replies.advice import advice
from deliberation.replies.answers import ClaimOutcome, outcomes
from evidence.kinds.classification import classification
from evidence.known import as_known
from evidence.models import CLASSIFICATION_KIND, Subject
from evidence.operations.work import OPEN_ENDED
from evidence.stating import NO_TERMS, fact_assertions
from evidence.values import Facts
from taxonomy.fields import fields_named
from taxonomy.lookup import split_path
from taxonomy.paths import SameName, find_or_create_path
from testgraph.kernel.context import Read, Write
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.limits import MAX_BATCH
from testgraph.kernel.operation import operation
from testgraph.kernel.schema import Id, WriteInput, WriteOutput

JSON_TYPES = ("string", "number", "boolean", "array", "object")


class AnswerInput(Grounds):
    question_id: Id
    answer: Annotated[Any, WithJsonSchema({"anyOf": [{"type": name} for name in JSON_TYPES]})]


class AnswersInput(WriteInput):
    answers: list[AnswerInput] = Field(min_length=1, max_length=MAX_BATCH)
    same_name: SameName | None = None


class AnswerOutcome(ClaimOutcome):
    question_id: str
    question_status: str


class Answered(WriteOutput):
    results: list[AnswerOutcome]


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
            AnswerOutcome(**vars(line), question_id=question.id, question_status=one.case.question.status)
            for (question, one), line in zip(taken, lines, strict=True)
        ],
        next=advice(all_taken),
    )


def _answer(write: Write, question: Question, given: AnswerInput, same_name: SameName | None) -> list[Taken]:
    if question.kind not in OPEN_ENDED:
        stance = given.answer
        if isinstance(stance, bool):
            stance = "agree" if stance else "disagree"
        claim = question.claims.filter(leads=True).first()
        if stance not in ("agree", "disagree") or claim is None:
            raise Refusal(Code.INVALID_INPUT, "answer must be agree or disagree, to a question that list_work gave.")
        return take_stances(write, [(claim, stance, given)])
    subject = as_known(Subject.objects.get(id=question.about))
    if question.kind == CLASSIFICATION_KIND:
        if not isinstance(given.answer, str):
            raise Refusal(Code.INVALID_INPUT, "answer must be a type's id, name or path.")
        path = find_or_create_path(write, split_path(given.answer), same_name)
        return assert_claims(write, [classification(subject, path.leaf, given)])
    try:
        facts = TypeAdapter(Facts).validate_python({question.predicate: given.answer})
    except ValidationError:
        raise Refusal(Code.INVALID_INPUT, "answer must be the fact's value.") from None
    terms = replace(NO_TERMS, grounds=given, role=Stance.Role.REVIEW)
    return assert_claims(write, fact_assertions(subject, facts, fields_named(write.space.id, facts), terms))
