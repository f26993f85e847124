from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from accounts import teams
from accounts.forms import JoinTeamForm, TeamForm
from accounts.models import Membership
from accounts.pages import SignedInRequest
from testgraph.kernel.errors import Code, Refusal, not_found
from testgraph.kernel.models import Space
from testgraph.kernel.text import sha256


@login_required
@require_POST
def create(request: SignedInRequest) -> HttpResponse:
    space = teams.create_team(request.user, TeamForm(request.POST).cleaned("name"))
    return redirect("team", space.id)


@login_required
def team(request: SignedInRequest, id: str, invitation_url: str = "") -> HttpResponse:
    own = own_membership(request, id)
    page = {
        "team": own.space,
        "is_owner": own.is_owner,
        "members": own.space.memberships.select_related("account").order_by("id"),
        "open_invitations": own.space.invitations.filter(expires_at__gt=timezone.now()).count(),
        "invitation_url": invitation_url,
    }
    return render(request, "accounts/team.html", page)


@login_required
@require_POST
def invite(request: SignedInRequest, id: str) -> HttpResponse:
    space = _owned(request, id)
    if "cancel" in request.POST:
        space.invitations.all().delete()
        return redirect("team", id)
    return team(request, id, teams.invite(space, request.user))


@login_required
@require_POST
def change_member(request: SignedInRequest, id: str, account_id: str) -> HttpResponse:
    is_leaving = account_id == request.user.id and "make_owner" not in request.POST
    space = own_membership(request, id).space if is_leaving else _owned(request, id)
    member = get_object_or_404(space.memberships, account_id=account_id)
    if "make_owner" in request.POST:
        Membership.objects.filter(id=member.id).update(is_owner=True)
    else:
        teams.remove_member(space, member.account)
    return redirect("account") if is_leaving else redirect("team", id)


@require_GET
def open_invitation(request: HttpRequest, secret: str) -> HttpResponse:
    """The secret moves to the session, so that it is in no later address, and survives signing in."""
    request.session["invitation"] = sha256(secret)
    response = redirect("join")
    response["Referrer-Policy"] = "no-referrer"
    return response


@login_required
def join(request: SignedInRequest) -> HttpResponse:
    if (invitation := teams.live_invitation(request.session.get("invitation", ""))) is None:
        raise not_found("invitation", "It has expired or been used. Ask for a new link.")
    if request.method != "POST":
        return render(request, "accounts/join.html", {"invitation": invitation, "form": JoinTeamForm(request.user)})
    form = JoinTeamForm(request.user, request.POST)
    teams.accept(invitation, request.user, form.chosen_connections(), as_default=form.cleaned("as_default"))
    return redirect("team", invitation.space_id)


def own_membership(request: SignedInRequest, space_id: str) -> Membership:
    return get_object_or_404(
        request.user.memberships.select_related("space"), space_id=space_id, space__kind=Space.Kind.TEAM
    )


def _owned(request: SignedInRequest, space_id: str) -> Space:
    own = own_membership(request, space_id)
    if not own.is_owner:
        raise Refusal(Code.FORBIDDEN, "Only an owner of the team can do this.")
    return own.space
