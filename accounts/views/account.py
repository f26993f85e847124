"""`/account`: a person's AIs and keys."""

from allauth.socialaccount.models import SocialAccount
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_required
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.forms import AccountNameForm, ConnectionForm, SignInKeyForm, TeamForm
from accounts.keys import issue_key, sign_in_url
from accounts.models import Connection, Key
from accounts.oauth.validator import end_family
from accounts.pages import SignedInRequest
from accounts.provisioning import revoke_connection, revoke_credentials
from accounts.views.signing_in import confirm_last_way_in, sign_in, sign_in_page
from testgraph.kernel.locks import write_transaction
from testgraph.kernel.models import Call


def account(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return sign_in(request)
    if not request.user.is_authenticated:
        return sign_in_page(request)
    return _account_page(request, ConnectionForm(request.user))


def _account_page(request: HttpRequest, form: ConnectionForm) -> HttpResponse:
    person = form.account
    last_call = Call.objects.filter(connection_id=OuterRef("id")).order_by("-at").values("at")[:1]
    connections = person.ais.annotate(last_used=Subquery(last_call)).select_related("default_space")
    page = {
        "connections": connections.prefetch_related("spaces").order_by("-created_at"),
        "sign_in_keys": person.keys.filter(connection=None, revoked_at=None).order_by("id"),
        "has_google": SocialAccount.objects.filter(user=person).exists(),
        "memberships": person.memberships.select_related("space").order_by("space__kind", "space__name"),
        "form": form,
        "team_form": TeamForm(),
        "key_form": SignInKeyForm(),
        "name_form": AccountNameForm(initial={"name": person.name}),
    }
    return render(request, "accounts/account.html", page, status=400 if form.is_bound else 200)


@login_required
@require_POST
def add_connection(request: SignedInRequest) -> HttpResponse:
    form = ConnectionForm(request.user, request.POST)
    if not form.is_valid():
        return _account_page(request, form)
    with write_transaction():
        connection = form.save()
        key = issue_key(request.user, connection=connection)
    return render(request, "accounts/key.html", {"ai_key": key, "connection": connection})


@login_required
def connection(request: SignedInRequest, id: str) -> HttpResponse:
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
    return render(request, "accounts/connection.html", page)


@login_required
@require_POST
def rotate_key(request: SignedInRequest, id: str) -> HttpResponse:
    """The connection, with its stances and what it has seen, outlives its credentials."""
    found = get_object_or_404(request.user.ais, id=id)
    with write_transaction():
        revoke_credentials(found)
        Connection.objects.filter(id=found.id).update(revoked_at=None)
        key = issue_key(request.user, connection=found)
    return render(request, "accounts/key.html", {"ai_key": key, "connection": found})


@login_required
@require_POST
def revoke(request: SignedInRequest, id: str) -> HttpResponse:
    found = get_object_or_404(request.user.ais, id=id)
    revoke_connection(found)
    messages.success(request, f"{found} is disconnected. What it wrote stays, under its name.")
    return redirect("account")


@login_required
@require_POST
def revoke_consent(request: SignedInRequest, id: str, consent_id: int) -> HttpResponse:
    found = get_object_or_404(request.user.ais, id=id)
    end_family(get_object_or_404(found.consents.exclude(token_family=None), id=consent_id).token_family)
    messages.success(request, "That app is signed out.")
    return redirect("connection", id)


@login_required
@require_POST
def add_sign_in_key(request: SignedInRequest) -> HttpResponse:
    key = issue_key(request.user, connection=None, label=SignInKeyForm(request.POST).cleaned("label"))
    return render(request, "accounts/key.html", {"sign_in_key": key, "sign_in_url": sign_in_url(key)})


@login_required
@require_POST
def revoke_key(request: SignedInRequest, key_id: int) -> HttpResponse:
    person = request.user
    live = Key.objects.filter(account=person, revoked_at=None)
    key = get_object_or_404(live, id=key_id)
    if key.connection_id is None:
        other_keys = live.filter(connection=None).exclude(id=key.id)
        other_ways = other_keys.exists() or SocialAccount.objects.filter(user=person).exists()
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
    return redirect("account")


@login_required
@require_POST
def rename(request: SignedInRequest) -> HttpResponse:
    request.user.name = AccountNameForm(request.POST).cleaned("name")
    request.user.save(update_fields=["name"])
    return redirect("account")
