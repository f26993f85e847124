"""Making an account, and the ways in and out."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.keys import is_well_formed, issue_key, sign_in_url
from accounts.models import Account, Key, LoginLink
from accounts.pages import next_url
from accounts.provisioning import create_account, create_connection, personal_space
from accounts.throttle import FAILED_SIGN_INS, SIGN_UPS
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.limits import MAX_NAME
from testgraph.kernel.locks import write_transaction
from testgraph.kernel.text import sha256

SIGNUP_CLOSED = "This server is closed to new accounts. Ask its operator for a sign-in link."


class SignUpForm(forms.Form):
    name = forms.CharField(
        max_length=MAX_NAME, required=False, label="Your name (optional; teammates and the commons see it)"
    )
    ai_label = forms.CharField(
        max_length=MAX_NAME, required=False, label="Name your first AI to get its key too (optional)"
    )


@require_http_methods(["GET", "HEAD", "POST"])
def new_account(request: Any) -> HttpResponse:
    if not settings.ALLOW_SIGNUP:
        raise Refusal(Code.FORBIDDEN, SIGNUP_CLOSED)
    form, onward = (
        SignUpForm(request.POST if request.method == "POST" else None, label_suffix=""),
        next_url(request, ""),
    )
    if not form.is_valid():
        return render(request, "account/new.html", {"form": form, "next": onward})
    SIGN_UPS.count(request)
    with write_transaction():
        account = create_account(name=form.cleaned_data["name"])
        key, ai_key = issue_key(account, connection=None, label="first sign-in key"), None
        if label := form.cleaned_data["ai_label"]:
            ai_key = issue_key(account, connection=create_connection(account, label=label))
    auth.login(request, account)
    page = {"sign_in_key": key, "sign_in_url": sign_in_url(key), "ai_key": ai_key, "next": onward}
    page["personal_space_id"] = personal_space(account).id
    return render(request, "account/created.html", page)


@require_POST
def sign_in(request: Any) -> HttpResponse:
    try:
        _sign_in_with(request, request.POST.get("key", "").strip().rpartition("/")[2])
    except Refusal as refusal:
        if refusal.code is not Code.UNAUTHENTICATED:
            raise
        return render(
            request, "account/sign_in.html", {"problem": refusal.message, "next": next_url(request)}, status=400
        )
    return redirect(next_url(request))


@require_GET
def enter(request: Any, secret: str) -> HttpResponse:
    """A private sign-in URL. Good or bad, it answers with a redirect, so the secret leaves the address bar."""
    try:
        _sign_in_with(request, secret)
        messages.success(request, f"Signed in as {request.user}.")
    except Refusal as refusal:
        if refusal.code is not Code.UNAUTHENTICATED:
            raise
        messages.error(request, refusal.message)
    response = redirect("/account")
    response["Referrer-Policy"] = "no-referrer"
    return response


@require_POST
def sign_out(request: Any) -> HttpResponse:
    auth.logout(request)
    return redirect("/")


def confirm_last_way_in(request: Any, *, keys_left: bool) -> HttpResponse | None:
    """The page that warns before a person locks themselves out, or None if they may go on."""
    return None if keys_left or request.POST.get("confirmed") else render(request, "account/last_way_in.html")


def _sign_in_with(request: Any, secret: str) -> None:
    FAILED_SIGN_INS.check(request)
    try:
        account = _owner_of(secret)
    except Refusal:
        FAILED_SIGN_INS.count(request)
        raise
    auth.login(request, account)


def _owner_of(secret: str) -> Account:
    now = timezone.now()
    with write_transaction():
        key = Key.objects.filter(digest=sha256(secret), revoked_at=None).first()
        link = LoginLink.objects.filter(digest=sha256(secret), expires_at__gt=now).first()
        if key and key.connection_id:
            problem = "That is an AI's key, and an AI cannot sign in. Use your own sign-in key."
        elif key or (link and LoginLink.objects.filter(pk=link.pk).delete()[0]):
            account = key.account if key else link.account  # type: ignore[union-attr]
            if account.is_active:
                Key.objects.filter(digest=sha256(secret)).update(last_used_at=now)
                return account
            problem = "This account is suspended."
        elif secret.startswith("tg_") and not is_well_formed(secret):
            problem = "That key is incomplete or mistyped. Copy all of it."
        else:
            problem = "That key or link is unknown, revoked, expired or already used."
    raise Refusal(Code.UNAUTHENTICATED, problem)
