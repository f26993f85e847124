import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts.models import Account, Connection, Invitation, Membership
from testgraph.kernel.errors import Code, Refusal, not_found
from testgraph.kernel.ids import new_id
from testgraph.kernel.locks import lock_space
from testgraph.kernel.models import Space
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.text import name_key, sha256

INVITATION_LIFETIME = timedelta(days=7)


@transaction.atomic
def create_team(owner: Account, name: str) -> Space:
    if name_key(name) in ("", "personal", "commons"):
        raise Refusal(Code.INVALID_INPUT, "A team needs a name other than personal or commons.")
    team = Space.objects.create(id=new_id("spc"), kind=Space.Kind.TEAM, name=name.strip())
    Membership.objects.create(account=owner, space=team, is_owner=True)
    return team


def find_shared_space(name_or_id: str) -> Space | None:
    """For the operator's commands, which see every team."""
    key = name_key(name_or_id)
    if key in ("commons", COMMONS_ID):
        return Space.objects.get(pk=COMMONS_ID)
    teams = [team for team in Space.objects.filter(kind=Space.Kind.TEAM) if key in (team.id, name_key(team.name))]
    if len(teams) > 1:
        raise Refusal(Code.AMBIGUOUS, "Several teams have that name. Give the id.", ids=[team.id for team in teams])
    return teams[0] if teams else None


def invite(team: Space, invited_by: Account) -> str:
    secret = secrets.token_urlsafe(32)
    expires_at = timezone.now() + INVITATION_LIFETIME
    Invitation.objects.create(space=team, invited_by=invited_by, digest=sha256(secret), expires_at=expires_at)
    return settings.BASE_URL + reverse("open_invitation", args=[secret])


def live_invitation(digest: str) -> Invitation | None:
    return Invitation.objects.filter(digest=digest, expires_at__gt=timezone.now()).select_related("space").first()


@transaction.atomic
def accept(invitation: Invitation, account: Account, connections: Iterable[Connection], *, as_default: bool) -> None:
    deleted, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not deleted:
        raise not_found("invitation", "It has been used. Ask for a new link.")
    Membership.objects.get_or_create(account=account, space=invitation.space)
    for connection in connections:
        connection.spaces.add(invitation.space)
        if as_default:
            connection.default_space = invitation.space
            connection.save(update_fields=["default_space"])


@transaction.atomic
def remove_member(team: Space, account: Account) -> None:
    """Their connections lose the team at once. What they wrote stays, under their name."""
    lock_space(team.id)
    others = Membership.objects.filter(space=team).exclude(account=account)
    if others.exists() and not others.filter(is_owner=True).exists():
        raise Refusal(Code.CONFLICT, "A team needs an owner. Make another member an owner first.")
    Membership.objects.filter(space=team, account=account).delete()
    Invitation.objects.filter(space=team, invited_by=account).delete()
    for connection in account.connections.filter(spaces=team):
        connection.spaces.remove(team)
        if connection.default_space_id == team.id:
            # Never the commons or another team: the AI's next write must not reach a wider audience.
            connection.default_space = connection.spaces.filter(kind=Space.Kind.PERSONAL).first()
            connection.save(update_fields=["default_space"])
