"""Relations between subjects, and merges of subjects. Each is its own yes-or-no question."""

from collections.abc import Sequence

from deliberation.claims.asserting import Assertion, assert_claims
from deliberation.claims.citations import Grounds
from deliberation.claims.kinds import Place, QuestionKind, Wording
from deliberation.claims.merging import MergeKind, canonical_ids, names_of
from deliberation.models import Claim, Deliberation, Mergeable, Question
from deliberation.replies.parts import AnswerFields, EvidenceLine, Side
from evidence.causal.contradictions import causal_graph_changed, conflict_sides
from evidence.causal.walking import Graph
from evidence.kinds.facts import fact_assertions, period_from
from evidence.models import CONTRADICTS, LOCATED_IN, MERGE_KIND, RELATION_KIND, REQUIRES, Subject
from evidence.replies.experiences import evidence_for
from evidence.search.indexing import names_changed, placed_in
from evidence.subjects import Known, as_known
from taxonomy.fields import ACTIVE
from testgraph.kernel.context import Read, Write
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.principal import COMMONS_ID


class Relation(QuestionKind):
    name = RELATION_KIND

    def place(self, claims: Sequence[Claim]) -> list[Place]:
        now = canonical_ids(Subject, (id for claim in claims for id in (claim.topic, claim.target)))
        return [_place(now[claim.topic], claim.predicate, now[claim.target]) for claim in claims]

    def word(self, read: Read, claims: Sequence[Claim]) -> list[Wording]:
        names = names_of(Subject, (id for claim in claims for id in (claim.about, claim.toward)))
        wordings = []
        for claim in claims:
            source, target = names[claim.about], names[claim.toward]
            relation = claim.content or claim.predicate
            fields = AnswerFields(
                source=source, source_id=claim.about, relation=relation, target=target, target_id=claim.toward
            )
            statement = f"“{source}” {relation} “{target}”"
            wordings.append(Wording(f"Is it right that {statement}?", statement, fields))
        return wordings

    def apply(self, write: Write, claims: Sequence[Claim]) -> None:
        names_changed(write, (claim.about for claim in claims if claim.predicate == LOCATED_IN))
        causal = [claim for claim in claims if claim.predicate in (REQUIRES, CONTRADICTS)]
        causal_graph_changed(write, (id for claim in causal for id in (claim.about, claim.toward)))

    def evidence(self, read: Read, questions: Sequence[Question], most: int) -> dict[str, list[EvidenceLine]]:
        return evidence_for(read, questions, most)

    def sides(self, read: Read, deliberation: Deliberation) -> list[Side]:
        return conflict_sides(read, deliberation)

    def switch_off(self, write: Write, deliberation: Deliberation, side_ids: Sequence[str]) -> None:
        """From now on, neither the side nor anything active that requires it is active."""
        graph = Graph({write.space.id, COMMONS_ID})
        reasons = graph.active_among(graph.walk(side_ids, REQUIRES, forward=False).reached)
        assertions = [
            Assertion(**{**vars(assertion), "period": period_from(write.now)})
            for subject in Subject.objects.filter(id__among=reasons)
            for assertion in fact_assertions(write, as_known(subject), {ACTIVE: False}, {}, Grounds())
        ]
        assert_claims(write, assertions)


class SubjectMerge(MergeKind):
    name = MERGE_KIND
    model = Subject

    def merged(self, write: Write, changed: list[Mergeable], canonical_ids: set[str]) -> None:
        names_changed(write, [*canonical_ids, *placed_in(canonical_ids)])
        causal_graph_changed(write, canonical_ids)

    def evidence(self, read: Read, questions: Sequence[Question], most: int) -> dict[str, list[EvidenceLine]]:
        one_side = evidence_for(read, questions, (most + 1) // 2)
        ends = dict(Claim.objects.filter(question__in=questions).values_list("question_id", "toward"))
        mirrored = [Question(id=q.id, space_id=q.space_id, about=ends.get(q.id, q.about)) for q in questions]
        other_side = evidence_for(read, mirrored, (most + 1) // 2)
        return {id: list({line.id: line for line in lines + other_side[id]}.values()) for id, lines in one_side.items()}


def relation(source: Known, key: str, target: Known, grounds: Grounds, *, as_given: str = "") -> Assertion:
    if source.canonical_id == target.canonical_id:
        raise Refusal(Code.INVALID_INPUT, "A relation needs two different subjects.", subject=source.name)
    place = _place(source.canonical_id, key, target.canonical_id)
    return Assertion(RELATION_KIND, source.id, target.id, key, as_given, grounds=grounds, place=place)


def _place(source_id: str, key: str, target_id: str) -> Place:
    if key == CONTRADICTS:  # symmetric, so both directions are one question
        source_id, target_id = sorted((source_id, target_id))
    return Place(source_id, target_id, key, target_id)


RELATION = Relation()
SUBJECT_MERGE = SubjectMerge()
