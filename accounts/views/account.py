"""`/account`: a person's AIs and keys."""

from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_required
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.forms import ConnectionForm
from accounts.keys import issue_key, sign_in_url
from accounts.models import Connection, Key
from accounts.oauth.validator import end_family
from accounts.pages import next_url, principal_of
from accounts.provisioning import revoke_connection, revoke_credentials
from accounts.views.signing_in import confirm_last_way_in, sign_in
from evidence.models import Share
from evidence.views.uploads import UploadForm
from portability.downloads import FORMS
from testgraph.kernel.limits import MAX_NAME
from testgraph.kernel.locks import write_transaction
from testgraph.kernel.models import Call


def account(request: Any, form: ConnectionForm | None = None) -> HttpResponse:
    if request.method == "POST" and form is None:
        return sign_in(request)
    if not request.user.is_authenticated:
        return render(request, "account/sign_in.html", {"next": next_url(request)})
    person = request.user
    last_call = Call.objects.filter(connection_id=OuterRef("id")).order_by("-at").values("at")[:1]
    connections = request.user.ais.annotate(last_used=Subquery(last_call)).select_related("default_space")
    shares = Share.objects.visible_to(principal_of(request)).filter(experience__author__account=person, ended=False)
    page = {
        "connections": connections.prefetch_related("spaces").order_by("-created_at"),
        "form": form or ConnectionForm(person),
        "sign_in_keys": person.keys.filter(connection=None, revoked_at=None).order_by("id"),
        "has_google": SocialAccount.objects.filter(user=person).exists(),
        "memberships": person.memberships.select_related("space").order_by("space__kind", "space__name"),
        "export_formats": [(name, one.label) for name, one in FORMS.items()],
        "import_form": UploadForm(person),
        "shares": shares.select_related("experience__subject").order_by("copy_id", "-id")[:20],
    }
    return render(request, "account/account.html", page, status=400 if form else 200)


@login_required
@require_POST
def add_connection(request: Any) -> HttpResponse:
    form = ConnectionForm(request.user, request.POST)
    if not form.is_valid():
        return account(request, form)
    with write_transaction():
        connection = form.save()
        key = issue_key(request.user, connection=connection)
    return render(request, "account/key.html", {"ai_key": key, "connection": connection})


@login_required
def connection(request: Any, id: str) -> HttpResponse:
    found = get_object_or_404(request.user.ais, id=id)
    form = ConnectionForm(request.user, request.POST if request.method == "POST" else None, connection=found)
    if form.is_valid():
        form.save()
        messages.success(request, "Saved. It applies from the AI's next call.")
        return redirect(request.path)
    page = {
        "connection": found,
        "form": form,
        "keys": found.keys.filter(revoked_at=None),
        "consents": found.consents.exclude(token_family=None),
        "calls": Call.objects.filter(connection_id=found.id).order_by("-at")[:50],
    }
    return render(request, "account/connection.html", page)


@login_required
@require_POST
def rotate_key(request: Any, id: str) -> HttpResponse:
    """The connection, with its stances and what it has seen, outlives its credentials."""
    found = get_object_or_404(request.user.ais, id=id)
    with write_transaction():
        revoke_credentials(found)
        Connection.objects.filter(id=found.id).update(revoked_at=None)
        key = issue_key(request.user, connection=found)
    return render(request, "account/key.html", {"ai_key": key, "connection": found})


@login_required
@require_POST
def revoke(request: Any, id: str) -> HttpResponse:
    found = get_object_or_404(request.user.ais, id=id)
    revoke_connection(found)
    messages.success(request, f"{found} is disconnected. What it wrote stays, under its name.")
    return redirect("/account")


@login_required
@require_POST
def revoke_consent(request: Any, id: str, consent_id: int) -> HttpResponse:
    found = get_object_or_404(request.user.ais, id=id)
    end_family(get_object_or_404(found.consents.exclude(token_family=None), id=consent_id).token_family)
    messages.success(request, "That app is signed out.")
    return redirect("connection", id)


@login_required
@require_POST
def add_sign_in_key(request: Any) -> HttpResponse:
    key = issue_key(request.user, connection=None, label=request.POST.get("label", "")[:MAX_NAME])
    return render(request, "account/key.html", {"sign_in_key": key, "sign_in_url": sign_in_url(key)})


@login_required
@require_POST
def revoke_key(request: Any, key_id: int) -> HttpResponse:
    person, live = request.user, Key.objects.filter(account=request.user, revoked_at=None)
    key = get_object_or_404(live, id=key_id)
    if key.connection_id is None:
        other_ways = live.filter(connection=None).exclude(id=key.id).exists() or person.socialaccount_set.exists()
        if page := confirm_last_way_in(request, keys_left=other_ways):
            return page
        # Whoever held the key may be signed in. Django ends every session when the password field changes.
        person.set_unusable_password()
        person.save(update_fields=["password"])
        auth.update_session_auth_hash(request, person)
    live.filter(id=key.id).update(revoked_at=timezone.now())
    messages.success(
        request,
        "The key is revoked." if key.connection_id else "The key is revoked, and your other browsers are signed out.",
    )
    return redirect("/account")


@login_required
@require_POST
def rename(request: Any) -> HttpResponse:
    request.user.name = request.POST.get("name", "").strip()[:MAX_NAME]
    request.user.save(update_fields=["name"])
    return redirect("/account")
