"""Questions loaded with their claims and stances, so that any number can be judged in a few queries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from accounts.counting import counts
from accounts.models import Connection
from deliberation import queries, rule
from deliberation.claims.kinds import Place, by_kind
from deliberation.models import ERASED_KIND, Claim, Question, Resolution, Stance
from deliberation.rule import Outcome, effects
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

    @property
    def questions(self) -> list[Question]:
        return [case.question for case in self]

    @property
    def claims(self) -> list[Claim]:
        return [claim for case in self for claim in case.claims]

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
            cases = [case for _, case in sorted(periods.items(), reverse=True) if case.claims]
            each_alone = [_judge(case, answers[case.question.id]) for case in cases]
            for case, judgement in zip(cases, effects.across_periods(each_alone), strict=True):
                judgements[case.question.id] = judgement
        return judgements

    def _load(self) -> None:
        keys, space_ids = {key for _, key in self.series}, {space_id for space_id, _ in self.series}
        for question in queries.questions_with(keys, space_ids):
            if (periods := self.series.get((question.space_id, question.key))) is not None:
                periods[question.period] = self.cases[question.id] = Case(question)
        if not self.cases:
            return
        for claim in sorted(queries.claims_in(self.cases), key=_age):
            self.cases[claim.question_id].claims.append(claim)
        stances = queries.stances_in(self.cases)
        _mark_counted(stances)
        for stance in sorted(stances, key=_age):
            self.cases[stance.question_id].stances.append(stance)
        self._load_resolutions()

    def _load_resolutions(self) -> None:
        decided = defaultdict(set)
        for claim in (claim for case in self for claim in case.claims if claim.resolution_id):
            decided[claim.resolution_id].add(claim.question_id)
        if not decided:
            return
        # After a merge one question can have several. A person's ruling outranks the voices' own, then the newest.
        for resolution in Resolution.objects.filter(id__among=decided).order_by("by_person", "created_at", "id"):
            for question_id in decided[resolution.id]:
                self.cases[question_id].resolution = resolution


def _judge(case: Case, answers: list[rule.Answer]) -> rule.Judgement:
    if case.question.kind == ERASED_KIND:
        return effects.erased([claim.id for claim in case.claims])
    return rule.judge(answers, case.positions(), case.decision())


def _mark_counted(stances: list[Stance]) -> None:
    in_commons = {stance.author_id for stance in stances if stance.space_id == COMMONS_ID}
    accounts = {}
    if in_commons:  # elsewhere the account makes no difference
        accounts = dict(Connection.objects.filter(id__among=in_commons).values_list("id", "account__counted"))
    for stance in stances:
        stance.counted = counts(stance.space_id, accounts.get(stance.author_id))


def _age(record: Claim | Stance | Resolution) -> tuple:
    return record.created_at, record.id
