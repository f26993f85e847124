"""The values of one field for one subject, over time."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from deliberation.claims.kinds import Meaning, Place, QuestionKind, Wording
from deliberation.models import Claim, Question
from deliberation.queries import canonical_ids, names_of
from deliberation.replies.parts import AnswerFields, EvidenceLine
from evidence.causal.contradictions import causal_graph_changed
from evidence.models import FACT_KIND, Subject
from evidence.replies.experiences import evidence_for
from evidence.search.indexing import names_changed, subjects_changed
from evidence.values import loose_value_key, value_key, value_text
from taxonomy.fields import ACTIVE, case_matters, fields_named
from taxonomy.models import FieldVersion
from testgraph.kernel.context import Read, Write
from testgraph.kernel.text import predicate_key, shorten, unspaced_key

SHOWN_LENGTH = 1_000
_TRUE_OR_FALSE = {loose_value_key(True), loose_value_key(False)}


class Fact(QuestionKind):
    name = FACT_KIND
    per_value = True

    def place(self, claims: Sequence[Claim]) -> list[Place]:
        subjects = canonical_ids(Subject, (claim.topic for claim in claims))
        fields = _fields_of(claims)
        places = []
        for claim in claims:
            content = json.loads(claim.content)
            places.append(fact_place(subjects[claim.topic], content["name"], fields[claim.id], content["value"]))
        return places

    def meanings(self, claims: Sequence[Claim]) -> dict[str, Meaning]:
        meanings = {}
        for claim, field in zip(claims, _fields_of(claims).values(), strict=True):
            key = claim.target if case_matters(field) else claim.toward
            single = not field.many if field else claim.toward in _TRUE_OR_FALSE
            meanings[claim.id] = Meaning(key, single=single)
        return meanings

    def ask(self, read: Read, questions: Sequence[Question]) -> list[str]:
        names = names_of(Subject, (question.about for question in questions))
        return [_question(question.predicate, names[question.about]) for question in questions]

    def word(self, read: Read, claims: Sequence[Claim]) -> list[Wording]:
        names = names_of(Subject, (claim.about for claim in claims))
        wordings = []
        for claim in claims:
            fact = json.loads(claim.content)
            fields = AnswerFields(field=fact["name"], value=fact["value"], schema_version=fact.get("schema_version"))
            text = value_text(fact["value"])
            if len(text) > SHOWN_LENGTH:
                fields.value = shorten(text, SHOWN_LENGTH)
                fields.value_cut = True
            wordings.append(
                Wording(_question(claim.predicate, names[claim.about]), shorten(text, SHOWN_LENGTH), fields)
            )
        return wordings

    def apply(self, write: Write, claims: Sequence[Claim]) -> None:
        subjects_changed(write, (claim.about for claim in claims if claim.space_id == write.space.id))
        names_changed(write, (claim.about for claim in claims if claim.space_id != write.space.id))
        causal_graph_changed(write, (claim.about for claim in claims if claim.predicate == ACTIVE))

    def evidence(self, read: Read, questions: Sequence[Question], most: int) -> dict[str, list[EvidenceLine]]:
        return evidence_for(read, questions, most)


def fact_place(subject_id: str, name: str, field: FieldVersion | None, value: Any) -> Place:
    """Each value of a field that is registered as `many` is a question of its own."""
    toward = loose_value_key(value)
    part = ""
    if field and field.many:
        part = value_key(value) if case_matters(field) else toward
    key = field.key if field else predicate_key(name)
    return Place(subject_id, toward, key, part, shared_spelling=unspaced_key(key))


def _fields_of(claims: Sequence[Claim]) -> dict[str, FieldVersion | None]:
    """By claim id, in the order given."""
    names = {claim.id: json.loads(claim.content)["name"] for claim in claims}
    by_space = defaultdict(set)
    for claim in claims:
        by_space[claim.space_id].add(names[claim.id])
    fields = {space_id: fields_named(space_id, wanted) for space_id, wanted in by_space.items()}
    return {claim.id: fields[claim.space_id].get(names[claim.id]) for claim in claims}


def _question(key: str, subject_name: str) -> str:
    return f"What is “{key}” for “{subject_name}”?"


FACT = Fact()
