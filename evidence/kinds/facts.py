"""A field's value for a subject, in one period."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from deliberation.claims.asserting import Assertion
from deliberation.claims.citations import Grounds
from deliberation.claims.kinds import Place, QuestionKind, Wording
from deliberation.claims.merging import canonical_ids, names_of
from deliberation.models import Claim, Question
from deliberation.replies.parts import AnswerFields, EvidenceLine
from evidence.causal.contradictions import causal_graph_changed
from evidence.models import FACT_KIND, Subject
from evidence.replies.experiences import evidence_for
from evidence.search.indexing import names_changed, subjects_changed
from evidence.subjects import Known
from taxonomy.fields import ACTIVE, check_value, fields_for
from taxonomy.models import FieldVersion
from testgraph.kernel.context import Read, Write
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.limits import MAX_BATCH, MAX_TEXT
from testgraph.kernel.schema import Name
from testgraph.kernel.text import canonical_json, compact_json, digest, name_key, predicate_key, shorten

SHOWN_LENGTH = 1_000


def _checked_facts(facts: dict[str, Any]) -> dict[str, Any]:
    if len(set(map(predicate_key, facts))) < len(facts):
        raise ValueError("two of the names are spellings of one fact")
    for value in facts.values():
        if value is None:
            raise ValueError("a value is null. To take a fact back, withdraw its claim with take_stance")
        if len(value if isinstance(value, str) else compact_json(value)) > MAX_TEXT:
            raise Refusal(Code.LIMIT_EXCEEDED, f"A value in facts is over the limit of {MAX_TEXT:,} characters.")
    return facts


Facts = Annotated[dict[Name, Any], Field(max_length=MAX_BATCH), AfterValidator(_checked_facts)]


class Fact(QuestionKind):
    name = FACT_KIND

    def place(self, claims: Sequence[Claim]) -> list[Place]:
        subjects = canonical_ids(Subject, (claim.topic for claim in claims))
        keys = defaultdict(set)
        for claim in claims:
            keys[claim.space_id].add(claim.predicate)
        fields = {space_id: fields_for(space_id, wanted) for space_id, wanted in keys.items()}
        return [
            _place(subjects[c.topic], c.predicate, fields[c.space_id].get(c.predicate), json.loads(c.content)["value"])
            for c in claims
        ]

    def meanings(self, claims: Sequence[Claim]) -> dict[str, tuple[str, frozenset[str]]]:
        return {claim.id: (claim.target, frozenset()) for claim in claims}

    def ask(self, read: Read, questions: Sequence[Question]) -> list[str]:
        names = names_of(Subject, (question.about for question in questions))
        return [_question(question.predicate, names[question.about], question.period) for question in questions]

    def word(self, read: Read, claims: Sequence[Claim]) -> list[Wording]:
        names = names_of(Subject, (claim.about for claim in claims))
        wordings = []
        for claim in claims:
            fact = json.loads(claim.content)  # its valid_from is not shown: the period says when it really began
            fields = AnswerFields(field=fact["name"], value=fact["value"], schema_version=fact.get("schema_version"))
            if len(text := value_text(fields.value)) > SHOWN_LENGTH:
                fields.value = shorten(text, SHOWN_LENGTH)
                fields.value_cut = True
            question = _question(claim.predicate, names[claim.about], claim.period)
            wordings.append(Wording(question, shorten(text, SHOWN_LENGTH), fields))
        return wordings

    def apply(self, write: Write, claims: Sequence[Claim]) -> None:
        subjects_changed(write, (claim.about for claim in claims if claim.space_id == write.space.id))
        names_changed(write, (claim.about for claim in claims if claim.space_id != write.space.id))
        causal_graph_changed(write, (claim.about for claim in claims if claim.predicate == ACTIVE))

    def evidence(self, read: Read, questions: Sequence[Question], most: int) -> dict[str, list[EvidenceLine]]:
        return evidence_for(read, questions, most)


def fact_assertions(
    write: Write,
    subject: Known,
    facts: dict[str, Any],
    fields: dict[str, FieldVersion],
    grounds: Grounds,
    valid_from: datetime | None = None,
) -> list[Assertion]:
    """Only a dated value with evidence starts a new period. Any other that differs is a rival."""
    assertions = []
    for name, given in facts.items():
        key = predicate_key(name)
        field = fields.get(key)
        many = bool(field and field.many)
        for value in given if many and isinstance(given, list) else [given]:
            check_value(name, field, value)
            content = {"name": name, "value": value}
            if field:
                content["schema_version"] = field.version
            if valid_from:
                content["valid_from"] = valid_from
            period = period_from(valid_from) if valid_from and grounds.evidence and not many else ""
            place = _place(subject.canonical_id, key, field, value)
            assertions.append(
                Assertion(FACT_KIND, subject.id, value_key(value), key, compact_json(content), period, grounds, place)
            )
    if len(assertions) > MAX_BATCH:
        raise Refusal(Code.LIMIT_EXCEEDED, f"facts is over the limit of {MAX_BATCH} values.")
    return assertions


def period_from(moment: datetime) -> str:
    """Always with the offset, which sorts before the dot of a fraction, so periods sort as text."""
    return moment.isoformat()


def value_key(value: Any) -> str:
    return digest(json.loads(canonical_json(value), parse_float=lambda text: _whole(float(text))))


def loose_value_key(value: Any) -> str:
    """For filters, where "Lisbon" finds "lisbon" and "4" finds 4."""
    return digest(name_key(value_text(_whole(value) if isinstance(value, float) else value)))


def value_text(value: Any) -> str:
    return value if isinstance(value, str) else canonical_json(value)


def _whole(number: float) -> int | float:
    return int(number) if number.is_integer() else number


def _place(subject_id: str, key: str, field: FieldVersion | None, value: Any) -> Place:
    part = value_key(value) if field and field.many else ""
    return Place(subject_id, loose_value_key(value), field.key if field else key, part)


def _question(key: str, subject_name: str, period: str) -> str:
    return f"What is “{key}” for “{subject_name}”{f', from {period[:10]}' if period else ''}?"


FACT = Fact()
