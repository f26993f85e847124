"""Making claims and taking stances, any number at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from deliberation import queries, rule
from deliberation.claims.batch import AGREE, DISAGREE, WITHDRAW, Saying, StanceBatch, Taken
from deliberation.claims.cases import Case, answers_of
from deliberation.claims.citations import Grounds, check_repeated_grounds
from deliberation.claims.kinds import KINDS, Place, by_kind
from deliberation.claims.loading import QuestionSet, key_of
from deliberation.claims.overruling import call_earlier_values_wrong, call_wrong, give_up_rivals, with_implied_start
from deliberation.models import Claim, Relay, Stance
from deliberation.rule import Earlier, Status
from testgraph.kernel.context import Write
from testgraph.kernel.errors import Code, Refusal

NO_GROUNDS = Grounds()


@dataclass(frozen=True)
class Assertion:
    kind: str
    topic: str
    target: str
    predicate: str = ""
    content: str = ""
    grounds: Grounds = field(default_factory=lambda: NO_GROUNDS)
    place: Place | None = None  # saves a look-up when the caller has just resolved both ends
    dating: rule.Dating = rule.UNDATED
    role: str = Stance.Role.STATEMENT
    source_id: str = ""  # the experience that it was said with
    relay: Relay | None = None


def assert_claims(write: Write, assertions: Sequence[Assertion]) -> list[Taken]:
    """Make each claim, or agree with it if it exists."""
    if not write.principal.is_import:
        check_repeated_grounds([assertion.grounds for assertion in assertions])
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
    batch = StanceBatch(write, question_set, [a.grounds for a in assertions], _claims_seen(write, could_be_seen))
    taken = []
    for draft, key, assertion in zip(drafts, keys, assertions, strict=True):
        case = question_set.case_for(write.space.id, draft.kind, places[draft.id], key)
        role = _role(case, assertion, places[draft.id])
        claim = _find_or_add(write, case, draft, places[draft.id])
        saying = Saying(AGREE, assertion.grounds, assertion.dating, role, assertion.source_id, assertion.relay)
        taken.append(batch.take(case, claim, with_implied_start(batch, case, claim, saying)))
        if assertion.dating.earlier == Earlier.WRONG:
            call_earlier_values_wrong(batch, case, claim, saying)
    batch.commit()
    return taken


def take_stances(
    write: Write, stances: Sequence[tuple[Claim, str, Grounds]], relay: Relay | None = None
) -> list[Taken]:
    question_set = QuestionSet.of(claim.question_id for claim, _, _ in stances)
    batch = StanceBatch(write, question_set, [grounds for _, _, grounds in stances], seen=None)
    taken = []
    for named, position, grounds in stances:
        case = question_set.cases[named.question_id]
        claim = next(claim for claim in case.claims if claim.id == named.id)
        own = case.stances_of(write.voice)
        if position == WITHDRAW and relay:  # the person takes it back, whoever saved it
            position = DISAGREE
        if position == AGREE:
            KINDS[claim.kind].check_support(write, claim)
        elif position == WITHDRAW and not any(stance.claim_id == claim.id for stance in own):
            raise Refusal(Code.CONFLICT, "You hold no stance on this claim. To object to it, use stance=disagree.")
        elif position == DISAGREE and not case.per_value and (rival := _own_rival(case, claim, own)):
            # A voice has one stance on a type, and its rival answer is dissent already. Keep that answer.
            if relay:
                batch.take(case, claim, Saying(DISAGREE, grounds, relay=relay))
            taken.append(batch.take(case, rival, Saying(AGREE, grounds)))
            continue
        saying = Saying(position, grounds, relay=relay)
        taken.append(batch.take(case, claim, saying))
        if position == AGREE and case.per_value:
            give_up_rivals(batch, case, claim, saying)
    batch.commit()
    return taken


def insist(write: Write, claim: Claim, grounds: Grounds) -> Taken:
    """The voice stands by its own type, having found that a rival is no mere other word for it."""
    question_set = QuestionSet.of([claim.question_id])
    case = question_set.cases[claim.question_id]
    batch = StanceBatch(write, question_set, [grounds], seen=None)
    taken = batch.take(
        case, next(one for one in case.claims if one.id == claim.id), Saying(AGREE, grounds, insists=True)
    )
    batch.commit()
    return taken


def call_values_wrong(write: Write, claims: Sequence[Claim], grounds: Grounds, relay: Relay | None) -> None:
    question_set = QuestionSet.of(claim.question_id for claim in claims)
    batch = StanceBatch(write, question_set, [grounds], seen=None)
    wrong = {claim.id for claim in claims}
    for case in question_set:
        for claim in (claim for claim in case.claims if claim.id in wrong):
            call_wrong(batch, case, claim, Saying(DISAGREE, grounds, relay=relay))
    batch.commit()


def _role(case: Case, assertion: Assertion, place: Place) -> str:
    """A review that matches no value on record is a statement of its own."""
    if assertion.role != Stance.Role.REVIEW:
        return assertion.role
    on_record = any(claim.toward == place.toward and claim.date for claim in case.claims)
    return Stance.Role.REVIEW if on_record else Stance.Role.STATEMENT


def _find_or_add(write: Write, case: Case, draft: Claim, place: Place) -> Claim:
    for claim in reversed(case.claims):
        if _says_the_same(claim, draft, place):
            return claim
    draft.voice = write.voice
    draft.question_id = case.question.id
    draft.about, draft.toward, draft.term = place.about, place.toward, place.term
    case.claims.append(draft)
    return draft


def _claims_seen(write: Write, keys: list[str]) -> list[queries.SeenClaim]:
    """Having seen the same question answered in another space counts too."""
    if write.principal.is_import or not keys:
        return []
    by_account = write.voice != write.principal.connection_id
    return queries.claims_seen(keys, write.voice, write.principal.account_id or "", by_account=by_account)


def _says_the_same(claim: Claim, draft: Claim, place: Place) -> bool:
    """The same words about the same named thing: only then can a merge be undone without losing either."""
    named = (claim.topic, claim.target)
    mirrored = named == (draft.target, draft.topic) and claim.toward == place.toward
    return mirrored or named == (draft.topic, draft.target)


def _own_rival(case: Case, claim: Claim, own: list[Stance]) -> Claim | None:
    if not own or own[0].position != AGREE or own[0].claim_id == claim.id:
        return None
    answers = {answer.id: answer for answer in answers_of([case])[case.question.id]}
    mine, other = answers[own[0].claim_id], answers[claim.id]
    if not rule.exclude_each_other(mine, other):
        return None
    return next((one for one in case.claims if one.id == mine.id and one.status != Status.RETIRED), None)
