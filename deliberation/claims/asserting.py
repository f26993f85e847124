"""Making claims and taking stances, any number at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from accounts.counting import counts
from deliberation import queries, rule
from deliberation.claims.citations import Grounds
from deliberation.claims.kinds import KINDS, Place, by_kind
from deliberation.claims.loading import Case, QuestionSet, answers_of, key_of
from deliberation.claims.settling import settle
from deliberation.families import family_of
from deliberation.models import Citation, Claim, Stance
from deliberation.rule import Status
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.errors import Code, Refusal

AGREE, DISAGREE, WITHDRAW = Stance.Position.AGREE, Stance.Position.DISAGREE, Stance.Position.WITHDRAW
NO_GROUNDS = Grounds()
CITATIONS_CARRIED_OVER = 20  # to a restatement; the replaced stance keeps them all


@dataclass(frozen=True)
class Assertion:
    kind: str
    topic: str
    target: str
    predicate: str = ""
    content: str = ""
    period: str = ""  # the start of a new period; otherwise the claim is about the latest one
    grounds: Grounds = field(default_factory=lambda: NO_GROUNDS)
    place: Place | None = None  # saves a look-up when the caller has just resolved both ends


@dataclass(frozen=True)
class Taken:
    claim: Claim
    case: Case
    stance: Stance
    repeated: bool


def assert_claims(write: Write, assertions: Sequence[Assertion]) -> list[Taken]:
    """Make each claim, or agree with it if it exists."""
    drafts = [
        write.new(Claim, kind=a.kind, topic=a.topic, predicate=a.predicate, target=a.target, content=a.content)
        for a in assertions
    ]
    places = {draft.id: a.place for draft, a in zip(drafts, assertions, strict=True) if a.place}
    for kind, group in by_kind([draft for draft in drafts if draft.id not in places]):
        places |= dict(zip((draft.id for draft in group), kind.place(group), strict=True))
    keys = [key_of(draft.kind, places[draft.id]) for draft in drafts]

    made_now = {record.id for record in write.records}
    could_be_seen = [key for key, draft in zip(keys, drafts, strict=True) if places[draft.id].about not in made_now]
    question_set = QuestionSet((write.space.id, key) for key in keys)
    batch = StanceBatch(write, question_set, [a.grounds for a in assertions], _questions_seen(write, could_be_seen))
    for draft, key, assertion in zip(drafts, keys, assertions, strict=True):
        place = places[draft.id]
        period = _period_for(batch.question_set.series[write.space.id, key], draft, assertion.period)
        case = batch.question_set.case_for(write.space.id, draft.kind, place, key, period)
        claim = next((claim for claim in case.claims if _says_the_same(claim, draft, place)), draft)
        if claim is draft:
            draft.voice, draft.period, draft.question_id = write.voice, period, case.question.id
            draft.about, draft.toward = place.about, place.toward
            case.claims.append(draft)
        batch.take(case, claim, AGREE, assertion.grounds)
    return batch.commit()


def take_stances(write: Write, stances: Sequence[tuple[Claim, str, Grounds]]) -> list[Taken]:
    question_set = QuestionSet.of(claim.question_id for claim, _, _ in stances)
    batch = StanceBatch(write, question_set, [grounds for _, _, grounds in stances], seen=None)
    for named, position, grounds in stances:
        case = batch.question_set.cases[named.question_id]
        claim = next(claim for claim in case.claims if claim.id == named.id)
        current = case.stance_of(write.voice)
        if position == AGREE:
            KINDS[claim.kind].check_support(write, claim)
        elif position == WITHDRAW and (current is None or current.claim_id != claim.id):
            raise Refusal(Code.CONFLICT, "You hold no stance on this claim. To object to it, use stance=disagree.")
        elif position == DISAGREE and (own := _own_rival(case, claim, current)):
            # A voice has one stance per question, and its rival answer is dissent already. Keep that answer.
            claim, position = own, AGREE
        batch.take(case, claim, position, grounds)
    return batch.commit()


class StanceBatch:
    """The stances of one write, held in memory until all are settled together."""

    def __init__(
        self, write: Write, question_set: QuestionSet, grounds: list[Grounds], seen: set[tuple[str, str]] | None
    ) -> None:
        """`seen` holds the questions whose answers this voice has been shown. None means all of them."""
        self.write, self.question_set, self.seen = write, question_set, seen
        self.family = family_of(write.source_model)
        self.taken: list[Taken] = []
        self.citations: list[Citation] = []
        self.cited: dict[str, set[tuple[str, str]]] = defaultdict(set)
        own = [
            stance.id for case in question_set for stance in case.stances if stance.live and stance.voice == write.voice
        ]
        brand_new = {record.id for record in write.records}
        cited = {cite.id for one in grounds for cite in one.evidence} - brand_new
        for citation in Citation.objects.filter(cited_id__among=cited, holder_id__within=own) if own and cited else ():
            self.cited[citation.holder_id].add((citation.cited_id, citation.quote))

    def take(self, case: Case, claim: Claim, position: str, grounds: Grounds) -> None:
        current = case.stance_of(self.write.voice)
        stance = self._repeated(case, current, claim, position, grounds)
        repeated = stance is not None
        cites = [(cite.id, cite.quote) for cite in grounds.evidence]
        if stance is None:
            stance = self._new_stance(case, claim, position, grounds)
            if current:
                current.live = False
                if not current._state.adding:
                    sql.update([current], ["live"])
                if (current.claim_id, current.position) == (claim.id, position):
                    earlier = Citation.objects.filter(holder_id=current.id, lost=False).order_by("-id")
                    cites += earlier.values_list("cited_id", "quote")[:CITATIONS_CARRIED_OVER]
            case.stances.append(stance)
        for cited_id, quote in cites:
            if (cited_id, quote) not in self.cited[stance.id]:
                self.cited[stance.id].add((cited_id, quote))
                self.citations.append(self.write.new(Citation, holder_id=stance.id, cited_id=cited_id, quote=quote))
                if not stance.grounded:
                    stance.grounded = True
                    sql.update([stance], ["grounded"])
        self.taken.append(Taken(claim, case, stance, repeated))

    def commit(self) -> list[Taken]:
        self.write.add(self.citations)
        settle(self.write, self.question_set)
        return self.taken

    def _repeated(self, case: Case, now: Stance | None, claim: Claim, position: str, grounds: Grounds) -> Stance | None:
        if self.write.principal.is_import:  # a second run, under any file name, neither adds a voice nor undoes one
            imported = (s for s in case.stances if s.source_model == self.write.source_model)
            return next((stance for stance in imported if stance.claim_id == claim.id), None)
        if now is None or now.muted or (now.claim_id, now.position) != (claim.id, position):
            return None
        if case.resolution and now.created_at < case.resolution.created_at:
            overruled = claim.id in case.resolution.rejected if position == AGREE else position == DISAGREE
            if overruled:  # saying it again after the resolution is fresh dissent
                return None
        says_more = grounds.reason not in ("", now.reason) or grounds.confidence not in (None, now.confidence)
        return None if says_more or not (now.grounded or grounds.evidence) else now

    def _new_stance(self, case: Case, claim: Claim, position: str, grounds: Grounds) -> Stance:
        write, question = self.write, case.question
        earlier = [s for s in case.stances if s.voice == write.voice and s.position != WITHDRAW]
        family, model = self.family, write.source_model
        if not earlier:
            blind = self.seen is not None and (question.key, question.period) not in self.seen
        elif blind := earlier[-1].blind and _same_answer(case, earlier[-1].claim_id, claim):
            # Or a voice could answer blind, look at the others, and then declare the family that is missing.
            family, model = earlier[-1].family, earlier[-1].source_model
        stance = write.new(
            Stance,
            claim_id=claim.id,
            question_id=question.id,
            voice=write.voice,
            position=position,
            source_model=model,
            family=family,
            confidence=grounds.confidence,
            reason=grounds.reason,
            blind=blind and position == AGREE,
        )
        stance.counted = counts(write.space.id, write.principal.counted)
        return stance


def _questions_seen(write: Write, keys: list[str]) -> set[tuple[str, str]]:
    """Having seen the same question answered in another space counts too."""
    if write.principal.is_import or not keys:
        return set()
    viewer: Any = "connection_id" if write.voice == write.principal.connection_id else "account_id"
    return queries.questions_seen(keys, viewer, write.voice)


def _says_the_same(claim: Claim, draft: Claim, place: Place) -> bool:
    """The same words about the same named thing: only then can a merge be undone without losing either."""
    named = (claim.topic, claim.target)
    mirrored = named == (draft.target, draft.topic) and claim.toward == place.toward
    return mirrored or named == (draft.topic, draft.target)


def _same_answer(case: Case, claim_id: str, claim: Claim) -> bool:
    if claim_id == claim.id:
        return True
    meaning = {answer.id: answer.meaning for answer in answers_of([case])[case.question.id]}
    return meaning[claim_id] == meaning[claim.id]


def _period_for(periods: dict[str, Case], draft: Claim, start: str) -> str:
    if start in periods and start:
        return start
    for period, case in sorted(periods.items(), reverse=True):
        values = {
            claim.target
            for claim in case.claims
            if claim.counted
            and (claim.status != Status.RETIRED or (claim.successor_id and claim.retired_as == "outdated"))
        }
        if values and not start:
            return period
        if values and period < start:  # the same value with a later date is agreement, not a change
            return period if values == {draft.target} else start
    return start


def _own_rival(case: Case, claim: Claim, current: Stance | None) -> Claim | None:
    if current is None or current.position != AGREE or current.claim_id == claim.id:
        return None
    answers = {answer.id: answer for answer in answers_of([case])[case.question.id]}
    own, other = answers[current.claim_id], answers[claim.id]
    if rule.implies(own, other) or rule.implies(other, own):
        return None
    return next((mine for mine in case.claims if mine.id == own.id and mine.status != Status.RETIRED), None)
