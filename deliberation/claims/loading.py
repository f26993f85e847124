"""Questions loaded with their claims and stances, so that any number can be judged in a few queries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from accounts.models import Connection
from deliberation import rule
from deliberation.claims.kinds import Place, by_kind
from deliberation.models import ERASED_KIND, Claim, Question, Resolution, Stance
from deliberation.rule import Outcome, Status
from testgraph.kernel import sql
from testgraph.kernel.ids import new_id
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.text import digest

Series = tuple[str, str]  # a space and a question key: all the periods of one question


def key_of(kind: str, place: Place) -> str:
    return digest(kind, place.about, place.predicate, place.part)


@dataclass
class Case:
    question: Question
    claims: list[Claim] = field(default_factory=list)  # oldest first
    stances: list[Stance] = field(default_factory=list)  # oldest first, replaced ones too
    resolution: Resolution | None = None

    @property
    def headline(self) -> Claim | None:
        return next((claim for claim in self.claims if claim.leads), None)

    @property
    def live_stances(self) -> list[Stance]:
        return [s for s in self.stances if s.live and not s.muted and s.position != Stance.Position.WITHDRAW]

    @property
    def version(self) -> str:
        return digest(
            [[claim.id, claim.status] for claim in self.claims],
            [stance.id for stance in self.live_stances],
            self.resolution and self.resolution.id,
        )

    def stance_of(self, voice: str) -> Stance | None:
        return next((stance for stance in self.stances if stance.live and stance.voice == voice), None)

    def positions(self) -> list[rule.Position]:
        decided_at = self.resolution.created_at if self.resolution else None
        return [
            rule.Position(
                voice=stance.voice,
                answer_id=stance.claim_id,
                agrees=stance.position == Stance.Position.AGREE,
                family=stance.family,
                blind=stance.blind,
                counted=stance.counted,
                grounded=stance.grounded,
                after_decision=decided_at is not None and stance.created_at > decided_at,
            )
            for stance in self.live_stances
        ]

    def decision(self) -> rule.Decision | None:
        if (made := self.resolution) is None:
            return None
        return rule.Decision(Outcome(made.outcome), tuple(made.accepted), frozenset(made.rejected), made.by_person)


def answers_of(cases: Iterable[Case]) -> dict[str, list[rule.Answer]]:
    """Each question's claims as the rule takes them. A lone claim needs no look at the taxonomy."""
    cases = list(cases)
    meanings: dict[str, tuple[str, frozenset[str]]] = {}
    for kind, claims in by_kind([claim for case in cases if len(case.claims) > 1 for claim in case.claims]):
        meanings |= kind.meanings(claims)
    return {
        case.question.id: [
            rule.Answer(claim.id, *meanings.get(claim.id, ("yes", frozenset())), proposer=claim.voice)
            for claim in case.claims
        ]
        for case in cases
    }


class QuestionSet:
    def __init__(self, series: Iterable[Series]) -> None:
        self.series: dict[Series, dict[str, Case]] = {one: {} for one in series}
        self.cases: dict[str, Case] = {}
        if self.series:
            self._load()

    @classmethod
    def of(cls, question_ids: Iterable[str]) -> "QuestionSet":
        question_ids = set(question_ids)
        questions = Question.objects.filter(id__among=question_ids).values_list("space_id", "key")
        return cls(questions if question_ids else ())

    def __iter__(self) -> Iterator[Case]:
        return iter(self.cases.values())

    def case_for(self, space_id: str, kind: str, place: Place, key: str, period: str) -> Case:
        periods = self.series[space_id, key]
        if period not in periods:
            where = {"space_id": space_id, "key": key, "period": period, "about": place.about}
            question = sql.build(Question, {"id": new_id("qst"), "kind": kind, "predicate": place.predicate, **where})
            periods[period] = self.cases[question.id] = Case(question)
        return periods[period]

    def judge(self) -> dict[str, rule.Judgement]:
        """The rule's judgement of every question that has claims. Nothing is written."""
        answers, judgements = answers_of(self), {}
        for periods in self.series.values():
            successor_id = None
            for _, case in sorted(periods.items(), reverse=True):
                if not case.claims:
                    continue
                judgement = rule.judge(answers[case.question.id], case.positions(), case.decision())
                if case.question.kind == ERASED_KIND:
                    judgement = rule.erase(judgement)
                headline = judgement.verdicts[judgement.headline_id]
                judgements[case.question.id] = rule.outdate(judgement, successor_id) if successor_id else judgement
                if headline.counted and headline.status != Status.RETIRED:
                    successor_id = judgement.headline_id
        return judgements

    def _load(self) -> None:
        spaces, wanted = {space for space, _ in self.series}, {key for _, key in self.series}
        (key_test, keys), (space_test, space_ids) = sql.among(wanted), sql.among(spaces)
        for question in sql.load(Question, f"key {key_test} AND space_id {space_test}", [keys, space_ids]):
            if (periods := self.series.get((question.space_id, question.key))) is not None:
                periods[question.period] = self.cases[question.id] = Case(question)
        if not self.cases:
            return
        decided = defaultdict(set)
        test, ids = sql.among(self.cases)
        for claim in sorted(sql.load(Claim, f"question_id {test}", [ids]), key=_age):
            self.cases[claim.question_id].claims.append(claim)
            if claim.resolution_id:
                decided[claim.resolution_id].add(claim.question_id)
        stances = sql.load(Stance, f"question_id {test}", [ids])
        uncounted = _uncounted({stance.author_id for stance in stances if stance.space_id == COMMONS_ID})
        for stance in sorted(stances, key=_age):
            stance.counted = stance.space_id != COMMONS_ID or stance.author_id not in uncounted
            self.cases[stance.question_id].stances.append(stance)
        # After a merge one question can have several. A person's ruling outranks the voices' own, then the newest.
        resolutions = list(Resolution.objects.filter(id__among=decided)) if decided else []
        for resolution in sorted(resolutions, key=lambda made: (made.by_person, *_age(made))):
            for question_id in decided[resolution.id]:
                self.cases[question_id].resolution = resolution


def _uncounted(connection_ids: set[str]) -> set[str]:
    """An import by the operator has no account, and counts."""
    if not connection_ids:
        return set()
    connections = Connection.objects.filter(id__among=connection_ids, account__counted=False)
    return set(connections.values_list("id", flat=True))


def _age(record: Claim | Stance | Resolution) -> tuple:
    return record.created_at, record.id
