"""Erasing an account.

One transaction closes it, and erases all of a small one. The rest of a large one goes in short steps: first what others
can see, of which the experiences are hidden at once, and then the personal space, which nobody can reach.
"""

import json
import secrets
from dataclasses import replace
from typing import NamedTuple

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db.models import Exists, OuterRef
from oauth2_provider.models import AccessToken, Grant, RefreshToken

from accounts.models import Account, Connection, Invitation, LoginLink, Membership, OAuthConsent
from deliberation.models import Citation, Stance
from evidence.erasing.redaction import Redactor
from evidence.importers.uploads import forget_uploads
from evidence.models import (
    Experience,
    SearchRow,
)
from evidence.search.indexing import drop_rows
from moderation.operations.base import Done
from portability.erasure_phases import STEP, Eraser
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
from testgraph.kernel.schema import WriteInput
from testgraph.textindex.models import SpaceIndex
from testgraph.textindex.writing import index_id

SHARED_AT_ONCE = 200  # experiences, or stances


class _Progress(NamedTuple):
    connection_id: str  # the person's
    shared_in: list[str]  # the other spaces, until all is erased there
    phase: int = 0
    last_id: str = ""  # done in that phase

    def go_on(self, write: Write) -> None:
        write.continue_later(erase_a_step, [json.dumps(self)])


@operation("Erase an account", audience="person", destructive=True)
def erase_account(write: Write, args: WriteInput) -> Done:
    account = Account.objects.get(id=write.principal.account_id or "")
    own = set(account.connections.values_list("id", flat=True))
    others = Membership.objects.filter(space=OuterRef("space")).exclude(account=account)
    alone_in = set(account.memberships.filter(~Exists(others)).values_list("space_id", flat=True))
    written_to = LedgerDetail.objects.filter(connection_id__among=own).values_list("entry__space_id", flat=True)
    shared_in = sorted({*written_to.distinct(), *alone_in} - {write.space.id})
    _lock(write, shared_in)
    has_shared_much = _has_shared_much(own, shared_in)
    is_large = SpaceIndex.objects.filter(id=index_id(SearchRow, write.space.id), rows__gt=STEP).exists()
    eraser = Eraser(Redactor(write), own, personal_too=not (is_large or has_shared_much))
    _hand_over_shared_stances(eraser.redactor, own, shared_in)
    if has_shared_much:
        _hide_experiences(own, shared_in)
        eraser.selves()
    else:
        for rows, erase, _ in eraser.phases():
            for batch in sql.in_batches(rows):
                erase(batch)
    eraser.redactor.finish(scrub_now=eraser.personal_too)
    _close_account(write, account, own, alone_in)
    if not eraser.personal_too:
        _Progress(write.principal.connection_id, shared_in if has_shared_much else []).go_on(write)
    return Done(id=account.id)


def erase_a_step(write: Write, keys: set[str]) -> None:
    progress = _Progress(*json.loads(keys.pop()))
    account = Account.objects.get(connections=progress.connection_id)
    person = {"connection_id": progress.connection_id, "account_id": account.id, "counted": account.counted}
    write.principal = replace(write.principal, **person)  # type: ignore[arg-type]
    _lock(write, progress.shared_in)
    own = set(account.connections.values_list("id", flat=True))
    eraser = Eraser(Redactor(write), own, personal_too=not progress.shared_in)
    rest = _Progress(progress.connection_id, []) if progress.shared_in else None
    for number, (rows, erase, step) in list(enumerate(eraser.phases()))[progress.phase :]:
        after = progress.last_id if number == progress.phase else ""
        if batch := list(rows.filter(pk__gt=after).order_by("pk")[:step]):
            erase(batch)
            rest = progress._replace(phase=number, last_id=batch[-1].pk)
            break
    if rest:
        rest.go_on(write)
    eraser.redactor.finish(scrub_now=not rest)  # it holds writers back, and the last step's will do


def _lock(write: Write, space_ids: list[str]) -> None:
    for space_id in space_ids:
        write.also_in(space_id).reach_dependent_spaces()


def _has_shared_much(own: set[str], space_ids: list[str]) -> bool:
    experiences = Experience.objects.filter(author_id__among=own, space_id__within=space_ids)
    stances = Stance.objects.filter(author_id__within=own, space_id__within=space_ids)
    return bool(space_ids) and any(rows[SHARED_AT_ONCE:].exists() for rows in (experiences, stances))


def _hide_experiences(own: set[str], space_ids: list[str]) -> None:
    """As deleted ones are. It is far quicker than erasing them."""
    for space_id in space_ids:
        theirs = Experience.objects.filter(author_id__among=own, space_id__within=[space_id])
        drop_rows(space_id, theirs.values_list("id", flat=True))
        theirs.update(deleted=True)


def _hand_over_shared_stances(redactor: Redactor, own: set[str], space_ids: list[str]) -> None:
    """Earlier releases let a teammate's import cite this person's stance instead of taking its own."""
    imported = Stance.objects.filter(author_id__within=own, author__kind=Connection.Kind.IMPORT)
    by_others = Citation.objects.filter(holder_id=OuterRef("id")).exclude(author_id__within=own)
    for stances in sql.in_batches(imported.filter(Exists(by_others), space_id__within=space_ids)):
        cited = Citation.objects.filter(holder_id__among=[one.id for one in stances]).exclude(author_id__within=own)
        heirs = dict(cited.order_by("-id").values_list("holder_id", "author_id"))
        for stance in (one for one in stances if one.id in heirs):
            redactor.stances([stance], author_id=heirs[stance.id], voice=heirs[stance.id], live=False)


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
