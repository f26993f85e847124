"""What waits for one voice in one space, in the order of what a wrong answer would cost."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Connection, Membership
from deliberation.claims.abstaining import standing_abstentions
from deliberation.models import PAST, Claim, Question, Stance
from deliberation.rule import Status
from evidence.me import me_id
from evidence.models import CLASSIFICATION_KIND, FACT_KIND, MERGE_KIND, RELATION_KIND, Experience
from evidence.queries import merged_subjects
from evidence.review import items, queries
from evidence.review.deliberations import proposals_waiting, vote_items
from evidence.review.items import OPEN_ENDED, WorkItem
from evidence.review.wording import wording_items
from taxonomy.kinds import TYPE_EDGE, TYPE_MERGE
from testgraph.kernel.context import Read
from testgraph.kernel.models import Sighting, Use
from testgraph.kernel.principal import COMMONS_ID

UNSETTLED = (Status.DISPUTED, Status.PROPOSED, Status.AGREED)
THE_REST = [(kind, status) for kind in (RELATION_KIND, FACT_KIND, CLASSIFICATION_KIND) for status in UNSETTLED]
MERGES = [(MERGE_KIND, Status.PROPOSED), (TYPE_MERGE.name, Status.PROPOSED)]
RECENT = 200  # of each kind and status, so that asking in passing costs the same in a large space


@dataclass(frozen=True)
class Queue:
    why: str
    rows: Callable[[], QuerySet[Any]]  # called only if the queues before it leave room
    items: Callable[[Read, Any, str], list[WorkItem]]  # for one row


class Waiting:
    def __init__(self, read: Read, space_id: str, *, in_passing: bool = False, dropped: Collection[str] = ()) -> None:
        """`dropped` has the claims that are not to be checked again."""
        self.read, self.space_id, self.in_passing, self.dropped = read, space_id, in_passing, dropped
        self.voice = read.principal.voice_in(space_id)

    def queues(self) -> Iterator[Queue]:
        if not self.in_passing:
            yield Queue("Your type and another voice's may differ only in wording.", self._wording, wording_items)
        yield Queue("It waits for your vote.", partial(proposals_waiting, self.read, self.space_id), vote_items)
        yield Queue("It is about the person.", self._about_the_person, self._items)
        yield Queue("An answer or a plan has relied on it.", self._used, self._items)
        if not self.in_passing:
            yield Queue("Its evidence was deleted. Answer if what remains tells you.", self._lost, self._items)
        for kind in (MERGE_KIND, TYPE_MERGE.name):
            yield Queue("A merge is proposed.", partial(self._merges, kind), self._items)
        if self.space_id == COMMONS_ID:
            yield Queue("An edge is proposed for a type that others use.", self._edges, self._items)
        for kind, status in THE_REST:
            why = "Other voices disagree." if status == Status.DISPUTED else "It has no independent confirmation yet."
            yield Queue(why, partial(self._rest, kind, status), self._items)
        if not self.in_passing:
            yield Queue("It is disputed.", self._other_disputes, self._items)

    def _items(self, read: Read, question: Question, why: str) -> list[WorkItem]:
        """A relation is put openly, and so is a fact about the person that this voice can no longer answer blind."""
        may_be_open = question.kind in (FACT_KIND, RELATION_KIND)
        if may_be_open and Question.objects.filter(self._is_checked_openly, id=question.id).exists():
            return items.open_items(read, list(self._unchecked.filter(question=question)), why)
        if question.kind in OPEN_ENDED:
            return [items.blind_item(read, question, why)]
        return [items.yes_or_no_item(read, question, why)]

    # The queues

    def _wording(self) -> QuerySet[Question]:
        own = self._own_stance.filter(position=Stance.Position.AGREE)
        return self._indexed(CLASSIFICATION_KIND, Status.DISPUTED).filter(Exists(own), maybe_wording=True)

    def _about_the_person(self) -> QuerySet[Question]:
        if not self._personal_claims.exclude(voice=self.voice).exists():
            return Question.objects.none()
        return self._here.filter(self._is_personal, self._is_blind | self._is_checked_openly)

    def _used(self) -> QuerySet[Question]:
        if not self._used_claims.filter(space_id__within=[self.space_id]).exclude(voice=self.voice).exists():
            return Question.objects.none()
        return self._here.filter(self._is_used, ~self._is_personal, self._is_blind | self._is_checked_openly)

    def _lost(self) -> QuerySet[Question]:
        own = self._own_stance
        lost = Question.objects.filter(space_id=self.space_id, evidence_lost=True, kind__in=OPEN_ENDED)
        return lost.filter(~Exists(own) | Exists(own.filter(grounded=False)), ~self._has_abstained)

    def _merges(self, kind: str) -> QuerySet[Question]:
        if self._is_all_answered(kind, Status.PROPOSED):
            return Question.objects.none()
        return self._indexed(kind, Status.PROPOSED).filter(self._is_new)

    def _edges(self) -> QuerySet[Question]:
        waits = Exists(Claim.objects.filter(question=OuterRef("pk"), leads=True, holds=False, counted=True))
        return self._indexed(TYPE_EDGE.name, Status.PROPOSED).filter(waits, self._is_new)

    def _rest(self, kind: str, status: str) -> QuerySet[Question]:
        if self._is_all_answered(kind, status):
            return Question.objects.none()
        can_answer = self._is_checked_openly if kind == RELATION_KIND else self._is_blind
        if self.in_passing:  # the earlier queues had nothing, so there is nothing to leave out
            return self._indexed(kind, status).filter(can_answer)
        return self._indexed(kind, status).filter(can_answer, ~self._is_personal, ~self._is_used)

    def _other_disputes(self) -> QuerySet[Question]:
        disputed = Question.objects.filter(space_id=self.space_id, status=Status.DISPUTED, maybe_wording=False)
        return disputed.filter(self._is_new, ~Q(kind__in=OPEN_ENDED) | self._is_seen).exclude(self._is_checked_openly)

    # A queue's own query takes long to build, so a quick one goes first wherever that can show it to be empty.

    def _is_all_answered(self, kind: str, status: str) -> bool:
        return (kind, status) not in self._with_unanswered

    @cached_property
    def _with_unanswered(self) -> set[tuple[str, str]]:
        latest = RECENT if self.in_passing else 2**31 - 1
        return queries.with_unanswered(self.space_id, self.voice, [*MERGES, *THE_REST], latest)

    # Conditions on questions

    @property
    def _here(self) -> QuerySet[Question]:
        return Question.objects.filter(space_id__within=[self.space_id])

    def _indexed(self, kind: str, status: str) -> QuerySet[Question]:
        questions = Question.objects.filter(space_id=self.space_id, status=status, kind=kind)
        if self.in_passing:
            return Question.objects.filter(id__in=questions.order_by("-id").values("id")[:RECENT])
        return questions

    @cached_property
    def _own_stance(self) -> QuerySet[Stance]:
        """What a voice said or saw of a fact's earlier values does not bear on its present one."""
        own = Stance.objects.filter(question=OuterRef("pk"), voice=self.voice, live=True)
        return own.exclude(claim__retired_as__in=PAST)

    @cached_property
    def _has_abstained(self) -> Q:
        own = standing_abstentions().filter(claim=OuterRef("pk"), voice=self.voice)
        return Q(Exists(Claim.objects.filter(Exists(own), question=OuterRef("pk")).exclude(retired_as__in=PAST)))

    @cached_property
    def _is_new(self) -> Q:
        return Q(~Exists(self._own_stance), ~self._has_abstained, self._is_worth_asking, evidence_lost=False)

    @cached_property
    def _is_seen(self) -> Q:
        viewer = {"connection_id" if self.voice == self.read.principal.connection_id else "account_id": self.voice}
        was_shown = Exists(Sighting.objects.filter(record_id=OuterRef("id"), **viewer))
        return Q(Exists(Claim.objects.filter(was_shown, question=OuterRef("pk")).exclude(retired_as__in=PAST)))

    @cached_property
    def _has_notes(self) -> Q:
        notes = Experience.objects.filter(subject__canonical_id=OuterRef("about"), deleted=False)
        return Q(Exists(notes.filter(space_id__within={self.space_id, COMMONS_ID})))

    @cached_property
    def _is_blind(self) -> Q:
        return Q(self._is_new, ~self._is_seen, self._has_notes, kind__in=OPEN_ENDED, status__in=UNSETTLED)

    @cached_property
    def _is_checked_openly(self) -> Q:
        known_fact = Q(self._is_personal, self._has_notes, ~self._is_blind, kind=FACT_KIND, evidence_lost=False)
        has_unchecked = Exists(self._unchecked.filter(question=OuterRef("pk")))
        return (Q(kind=RELATION_KIND) | known_fact) & Q(has_unchecked, self._is_worth_asking)

    @cached_property
    def _unchecked(self) -> QuerySet[Claim]:
        """Open agreement cannot raise a claim above `agreed`, so one that is there needs no more of it."""
        own = Stance.objects.filter(question=OuterRef("question"), voice=self.voice, live=True)
        answered = own.filter(Q(claim__toward=OuterRef("toward")) | Q(claim__group_id=OuterRef("group_id"))).exclude(
            claim__retired_as__in=PAST
        )
        abstained = standing_abstentions().filter(claim=OuterRef("pk"), voice=self.voice)
        standing = Claim.objects.filter(status__in=(Status.PROPOSED, Status.DISPUTED), holds=True)
        return standing.filter(~Exists(answered), ~Exists(abstained)).exclude(id__within=self.dropped).order_by("id")

    @cached_property
    def _is_worth_asking(self) -> Q:
        """In passing, only what an AI claimed: an import of a thousand books would never stop asking."""
        if not self.in_passing:
            return Q()
        by_an_ai = Claim.objects.filter(question=OuterRef("pk"), author__kind=Connection.Kind.AI)
        return Q(Exists(by_an_ai.exclude(status=Status.RETIRED)))

    @property
    def _is_personal(self) -> Q:
        return Q(id__in=self._personal_claims.values("question_id"))

    @property
    def _is_used(self) -> Q:
        return Q(id__in=self._used_claims.values("question_id"))

    @cached_property
    def _personal_claims(self) -> QuerySet[Claim]:
        selves = merged_subjects(me_id(self.space_id, id) for id in self._account_ids)
        ids = {one.canonical_id for one in selves}
        return Claim.objects.filter(Q(about__among=ids) | Q(toward__among=ids), kind__within=(FACT_KIND, RELATION_KIND))

    @cached_property
    def _used_claims(self) -> QuerySet[Claim]:
        return Claim.objects.filter(id__in=Use.objects.filter(account_id__among=self._account_ids).values("record_id"))

    @cached_property
    def _account_ids(self) -> list[str]:
        members = Membership.objects.filter(space_id=self.space_id).values_list("account_id", flat=True)
        return list(members) or [self.read.principal.account_id or ""]
