from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from accounts import teams
from accounts.models import Membership
from accounts.pages import call, principal_of
from evidence.models import Subject
from evidence.operations.copying import copy_subjects
from testgraph.kernel.errors import Code, Refusal, not_found
from testgraph.kernel.limits import MAX_NAME
from testgraph.kernel.models import Space
from testgraph.kernel.text import count_of, name_key, sha256


@login_required
@require_POST
def create(request: Any) -> HttpResponse:
    return redirect("team", teams.create_team(request.user, request.POST.get("name", "")[:MAX_NAME]).id)


@login_required
def team(request: Any, id: str, invitation_url: str = "") -> HttpResponse:
    own = _membership(request, id)
    page = {
        "team": own.space,
        "is_owner": own.is_owner,
        "members": own.space.memberships.select_related("account").order_by("id"),
        "open_invitations": own.space.invitations.filter(expires_at__gt=timezone.now()).count(),
        "invitation_url": invitation_url,
    }
    return render(request, "account/team.html", page)


@login_required
@require_POST
def invite(request: Any, id: str) -> HttpResponse:
    space = _owned(request, id)
    if "cancel" in request.POST:
        space.invitations.all().delete()
        return redirect("team", id)
    return team(request, id, teams.invite(space, request.user))


@login_required
@require_POST
def change_member(request: Any, id: str, account_id: str) -> HttpResponse:
    is_leaving = account_id == request.user.id and "make_owner" not in request.POST
    space = _membership(request, id).space if is_leaving else _owned(request, id)
    member = get_object_or_404(space.memberships, account_id=account_id)
    if "make_owner" in request.POST:
        Membership.objects.filter(id=member.id).update(is_owner=True)
    else:
        teams.remove_member(space, member.account)
    return redirect("/account") if is_leaving else redirect("team", id)


@require_GET
def open_invitation(request: Any, secret: str) -> HttpResponse:
    """The secret moves to the session, so that it is in no later address, and survives signing in."""
    request.session["invitation"] = sha256(secret)
    response = redirect("join")
    response["Referrer-Policy"] = "no-referrer"
    return response


@login_required
def join(request: Any) -> HttpResponse:
    if (invitation := teams.live_invitation(request.session.get("invitation", ""))) is None:
        raise not_found("invitation", "It has expired or been used. Ask for a new link.")
    connections = request.user.ais.filter(revoked_at=None)
    if request.method != "POST":
        return render(request, "account/join.html", {"invitation": invitation, "connections": connections})
    chosen = connections.filter(id__in=request.POST.getlist("connections"))
    teams.accept(invitation, request.user, chosen, as_default="as_default" in request.POST)
    return redirect("team", invitation.space_id)


@login_required
def copy(request: Any, id: str) -> HttpResponse:
    space = _membership(request, id).space
    if request.method == "POST":
        copied = call(request, copy_subjects, space=space.id, subject_ids=request.POST.getlist("subjects"))
        messages.success(
            request,
            f"Copied {count_of(copied['subjects'], 'subject')} and {count_of(copied['relations'], 'relation')}.",
        )
        return redirect("team", id)
    own = Subject.objects.filter(space_id=principal_of(request).default_space_id, canonical_id=F("id"))
    if wanted := name_key(request.GET.get("q", "")):
        own = own.filter(names__key__contains=wanted).distinct()
    return render(request, "account/copy.html", {"team": space, "subjects": own.order_by("-id")[:200]})


def _membership(request: Any, space_id: str) -> Membership:
    return get_object_or_404(
        request.user.memberships.select_related("space"), space_id=space_id, space__kind=Space.Kind.TEAM
    )


def _owned(request: Any, space_id: str) -> Space:
    own = _membership(request, space_id)
    if not own.is_owner:
        raise Refusal(Code.FORBIDDEN, "Only an owner of the team can do this.")
    return own.space
