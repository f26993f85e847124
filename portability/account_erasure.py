"""Erasing an account. In a shared space, the names and vocabulary that others build on stay, without an author.

One transaction closes the account and erases all that anyone else could see. A large personal space, which nobody can
reach from then on, is blanked in short steps afterwards.
"""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db.models import Exists, OuterRef, Q, QuerySet
from oauth2_provider.models import AccessToken, Grant, RefreshToken

from accounts.models import Account, Connection, Invitation, LoginLink, Membership, OAuthConsent
from deliberation.models import Citation, Claim, Contribution, Stance
from evidence.erasing.disowning import as_nobody, give_to_nobody
from evidence.erasing.experiences import (
    WITHDRAWN,
    erase_experiences,
    erase_unused_types,
    held_by_others,
    unused_subjects,
    with_their_copies,
)
from evidence.erasing.redaction import Redactor
from evidence.importers.uploads import forget_uploads
from evidence.me import me_id
from evidence.models import (
    CLASSIFICATION_KIND,
    FACT_KIND,
    RELATION_KIND,
    Assessment,
    Experience,
    Identifier,
    Revision,
    SearchRow,
    Subject,
    SubjectName,
)
from moderation.operations.base import Done
from taxonomy.models import FieldVersion, SubjectType, TypeName
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.models import (
    ERASED_TEXT,
    Call,
    LedgerDetail,
    Replay,
    Sighting,
    Space,
    Use,
)
from testgraph.kernel.operation import operation
from testgraph.kernel.principal import COMMONS_ID, NOBODY_IDS
from testgraph.kernel.records import record_models
from testgraph.kernel.schema import WriteInput
from testgraph.textindex.models import SpaceIndex
from testgraph.textindex.writing import index_id

ABOUT_SUBJECTS = (CLASSIFICATION_KIND, FACT_KIND, RELATION_KIND)
STEP, PLAIN_STEP = 60, 400  # records; those that nothing rests on are quicker
Phase = tuple[QuerySet[Any], Callable[[list[Any]], None], int]


@operation("Erase an account", audience="person", destructive=True)
def erase_account(write: Write, args: WriteInput) -> Done:
    account = Account.objects.get(id=write.principal.account_id or "")
    own = set(account.connections.values_list("id", flat=True))
    others = Membership.objects.filter(space=OuterRef("space")).exclude(account=account)
    alone_in = set(account.memberships.filter(~Exists(others)).values_list("space_id", flat=True))
    written_to = LedgerDetail.objects.filter(connection_id__among=own).values_list("entry__space_id", flat=True)
    for space_id in sorted({*written_to.distinct(), *alone_in}):
        write.also_in(space_id).reach_dependent_spaces()
    is_large = SpaceIndex.objects.filter(id=index_id(SearchRow, write.space.id), rows__gt=STEP).exists()
    eraser = _Eraser(Redactor(write), own, personal_too=not is_large)
    _hand_over_shared_stances(eraser.redactor, own)
    for rows, erase, _ in eraser.phases():
        for batch in sql.in_batches(rows):
            erase(batch)
    eraser.redactor.finish()
    _close_account(write, account, own, alone_in)
    if is_large:
        write.continue_later(erase_personal_space, [f"{write.principal.connection_id} 0 "])
    return Done(id=account.id)


def erase_personal_space(write: Write, keys: set[str]) -> None:
    """One step. Its key has the person's connection, the phase, and the last record done in that."""
    connection_id, phase, last = keys.pop().split(" ")
    account = Connection.objects.get(id=connection_id).account
    assert account is not None
    write.principal = replace(write.principal, connection_id=connection_id, account_id=account.id)
    eraser = _Eraser(Redactor(write), set(account.connections.values_list("id", flat=True)), personal_too=True)
    for number, (rows, erase, step) in list(enumerate(eraser.phases()))[int(phase) :]:
        if batch := list(rows.filter(pk__gt=last if number == int(phase) else "").order_by("pk")[:step]):
            erase(batch)
            write.continue_later(erase_personal_space, [f"{connection_id} {number} {batch[-1].pk}"])
            eraser.redactor.finish(scrub_now=False)  # it holds writers back, and the last step's will do
            return
    eraser.redactor.finish()


@dataclass
class _Eraser:
    redactor: Redactor
    own: set[str]  # the account's connections
    personal_too: bool

    def phases(self) -> Iterator[Phase]:
        """Each has the rows that are left to erase, and how to erase some of them."""
        redactor, personal_id = self.redactor, self.redactor.write.space.id
        voices = {*self.own, *NOBODY_IDS}
        personal = Q(space_id__within=[personal_id] if self.personal_too else [])
        theirs = (Q(author_id__within=self.own) & ~Q(space_id=personal_id)) | personal
        once = Space.objects.filter(id=personal_id)

        def left(model: Any, condition: Q = theirs) -> Any:
            return model.objects.filter(condition).not_erased()

        yield left(Experience), lambda some: self._experiences(some, voices), STEP
        yield Stance.objects.filter(theirs).select_related("claim"), self._stances, PLAIN_STEP // 2
        yield left(Claim), partial(self._claims, voices), STEP
        yield left(Subject), partial(self._subjects, voices), STEP
        yield once, lambda _: self._selves(), 1
        yield left(SubjectName).filter(canonical=False), lambda some: redactor.subject_parts(some, []), STEP
        yield left(Identifier, personal), lambda some: redactor.subject_parts([], some), STEP
        yield left(SubjectType, personal), redactor.types, STEP
        yield left(TypeName).filter(canonical=False), redactor.records, PLAIN_STEP
        shared_types = SubjectType.objects.exclude(space_id=personal_id)
        yield once, lambda _: erase_unused_types(redactor, shared_types, voices, doomed=personal_id), 1
        yield Assessment.objects.filter(theirs), self._assessments, PLAIN_STEP
        yield Contribution.objects.filter(theirs), partial(redactor.contributions, source_model="", family=""), STEP
        yield once, lambda _: self._fields(personal), 1
        yield once, lambda _: _erase_reasons_as_moderator(redactor.write, self.own, theirs), 1
        for model in record_models().values():
            yield (
                left(model, theirs if model.declaration.erased_with_author else personal),
                redactor.records,
                PLAIN_STEP,
            )

    def _experiences(self, experiences: list[Experience], voices: set[str]) -> None:
        erase_experiences(self.redactor, with_their_copies(experiences), voices)

    def _stances(self, stances: list[Stance]) -> None:
        nameless = {"source_model": "", "family": "", "counts_as": "", "confidence": None}
        self.redactor.stances([s for s in stances if s.claim.kind in ABOUT_SUBJECTS], **WITHDRAWN, **nameless)
        self.redactor.stances([s for s in stances if s.claim.kind not in ABOUT_SUBJECTS], **nameless)

    def _claims(self, voices: set[str], claims: list[Claim]) -> None:
        kept = held_by_others(claims, voices) | {claim.id for claim in claims if claim.kind not in ABOUT_SUBJECTS}
        self.redactor.claims([claim for claim in claims if claim.id not in kept or self._is_personal(claim)])

    def _subjects(self, voices: set[str], subjects: list[Subject]) -> None:
        shared = Subject.objects.filter(id__among=[one.id for one in subjects if not self._is_personal(one)])
        unused = unused_subjects(shared, voices, doomed=self.redactor.write.space.id)
        self.redactor.subjects([*filter(self._is_personal, subjects), *unused])

    def _selves(self) -> None:
        """In a team the person's `me` goes by their name, so it goes even if others have built on it."""
        write = self.redactor.write
        selves = [me_id(space_id, write.principal.account_id or "") for space_id in write.parts]
        found = Subject.objects.filter(id__among=selves).not_erased()
        self.redactor.subjects([one for one in found if self.personal_too or not self._is_personal(one)])

    def _assessments(self, assessments: list[Assessment]) -> None:
        self.redactor.records(assessments)
        self.redactor.quotations([assessment.id for assessment in assessments])

    def _fields(self, personal: Q) -> None:
        """Those of the personal space, and those elsewhere that nobody else has used or changed."""
        versions = FieldVersion.objects.filter(space_id=OuterRef("space_id"), key=OuterRef("key"))
        facts = Claim.objects.filter(kind=FACT_KIND, term=OuterRef("key"))
        facts = facts.exclude(space_id__within=[self.redactor.write.space.id])
        is_used = Exists(facts.filter(space_id=OuterRef("space_id"))) | (Q(space_id=COMMONS_ID) & Exists(facts))
        is_theirs_alone = ~is_used & ~Exists(versions.exclude(author_id__within=self.own))
        for field in list(FieldVersion.objects.filter(personal | is_theirs_alone, version=1).not_erased()):
            self.redactor.field(field.space_id, field.key)

    def _is_personal(self, record: Claim | Subject) -> bool:
        return record.space_id == self.redactor.write.space.id


def _hand_over_shared_stances(redactor: Redactor, own: set[str]) -> None:
    """Earlier releases let a teammate's import cite this person's stance instead of taking its own."""
    imported = Stance.objects.filter(author_id__within=own, author__kind=Connection.Kind.IMPORT)
    for stances in sql.in_batches(imported):
        cited = Citation.objects.filter(holder_id__among=[one.id for one in stances]).exclude(author_id__within=own)
        heirs = dict(cited.order_by("-id").values_list("holder_id", "author_id"))
        for stance in (one for one in stances if one.id in heirs):
            redactor.stances([stance], author_id=heirs[stance.id], voice=heirs[stance.id], live=False)


def _erase_reasons_as_moderator(write: Write, own: set[str], theirs: Q) -> None:
    """Their revision of another person's experience keeps that person's words."""
    reasoned = Revision.objects.filter(theirs, author_id__within=own).exclude(reason="").not_erased()
    for space_id in sorted(set(reasoned.values_list("space_id", flat=True))):
        with as_nobody(there := write.also_in(space_id), erase_account.name):
            revisions = list(reasoned.filter(space_id=space_id))
            reasoned.filter(space_id=space_id).update(reason="")
            give_to_nobody(there, revisions)


def _close_account(write: Write, account: Account, own: set[str], alone_in: set[str]) -> None:
    for team in Space.objects.filter(memberships__account=account, kind=Space.Kind.TEAM).exclude(id__in=alone_in):
        staying = team.memberships.exclude(account=account)
        Membership.objects.filter(id=staying.order_by("-is_owner", "id")[0].id).update(is_owner=True)
    Space.objects.filter(id__in=alone_in, kind=Space.Kind.TEAM).update(name=ERASED_TEXT)
    for model in (RefreshToken, AccessToken, Grant, SocialAccount):
        model.objects.filter(user=account).delete()
    for rows in (account.keys, account.memberships, LoginLink.objects.filter(account=account)):
        rows.all().delete()
    Invitation.objects.filter(invited_by=account).delete()
    for model in (OAuthConsent, Call, Sighting, Replay):
        model.objects.filter(connection_id__in=own).delete()
    Use.objects.filter(account_id=account.id).delete()
    LedgerDetail.objects.filter(connection_id__among=own).update(connection_id="", source_model="")
    Connection.spaces.through.objects.filter(connection_id__in=own).delete()
    account.connections.update(label=ERASED_TEXT, family="", revoked_at=write.now)
    # `counted` is left as it is, or the commons would lose the vocabulary that this account gave it.
    account.name, account.username = ERASED_TEXT, f"erased-{secrets.token_hex(8)}"
    account.is_active = account.is_staff = account.is_superuser = account.trusted = False
    account.last_login = None
    account.save()
    _end_sessions(account)
    forget_uploads(account.id, even_while_importing=True)


def _end_sessions(account: Account) -> None:
    """Django keeps no index of them by account."""
    sessions = Session.objects.iterator()
    theirs = [one.pk for one in sessions if one.get_decoded().get(SESSION_KEY) == account.id]
    Session.objects.filter(pk__in=theirs).delete()
