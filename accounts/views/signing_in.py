"""Making an account, and the ways in and out."""

from django.conf import settings
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.forms import FirstConnectionForm, LastWayInForm, SignInForm, SignUpForm
from accounts.keys import is_well_formed, issue_key, sign_in_url
from accounts.models import Account, Key, LoginLink
from accounts.pages import next_url
from accounts.provisioning import create_account, create_connection, personal_space
from accounts.throttle import FAILED_SIGN_INS, SIGN_UPS
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.locks import write_transaction
from testgraph.kernel.text import sha256

SIGNUP_CLOSED = "This server is closed to new accounts. Ask its operator for a sign-in link."


@require_http_methods(["GET", "HEAD", "POST"])
def new_account(request: HttpRequest) -> HttpResponse:
    if not settings.ALLOW_SIGNUP:
        raise Refusal(Code.FORBIDDEN, SIGNUP_CLOSED)
    form = SignUpForm(request.POST if request.method == "POST" else None, label_suffix="")
    onward = next_url(request, default=None)
    if not form.is_valid():
        return render(request, "accounts/new.html", {"form": form, "next": onward})
    SIGN_UPS.count(request)
    with write_transaction():
        account = create_account(name=form.cleaned_data["name"])
        key = issue_key(account, connection=None, label="first sign-in key")
        ai_key = None
        if label := form.cleaned_data["ai_label"]:
            ai_key = issue_key(account, connection=create_connection(account, label=label))
    auth.login(request, account)
    page = {
        "sign_in_key": key,
        "sign_in_url": sign_in_url(key),
        "ai_key": ai_key,
        "next": onward,
        "form": FirstConnectionForm(initial={"spaces": personal_space(account).id}),
    }
    return render(request, "accounts/created.html", page)


def sign_in_page(request: HttpRequest, problem: str = "") -> HttpResponse:
    page = {"form": SignInForm(), "problem": problem, "next": next_url(request)}
    return render(request, "accounts/sign_in.html", page, status=400 if problem else 200)


@require_POST
def sign_in(request: HttpRequest) -> HttpResponse:
    try:
        _sign_in_with(request, SignInForm(request.POST).cleaned("key"))
    except Refusal as refusal:
        if refusal.code is not Code.UNAUTHENTICATED:
            raise
        return sign_in_page(request, problem=refusal.message)
    return redirect(next_url(request))


@require_GET
def enter(request: HttpRequest, secret: str) -> HttpResponse:
    """A private sign-in URL. Good or bad, it answers with a redirect, so the secret leaves the address bar."""
    try:
        _sign_in_with(request, secret)
        messages.success(request, f"Signed in as {request.user}.")
    except Refusal as refusal:
        if refusal.code is not Code.UNAUTHENTICATED:
            raise
        messages.error(request, refusal.message)
    response = redirect("account")
    response["Referrer-Policy"] = "no-referrer"
    return response


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("home")


def confirm_last_way_in(request: HttpRequest, *, keys_left: bool) -> HttpResponse | None:
    """The page that warns before a person locks themselves out, or None if they may go on."""
    if keys_left or LastWayInForm(request.POST).cleaned("confirmed"):
        return None
    return render(request, "accounts/last_way_in.html", {"form": LastWayInForm()})


def _sign_in_with(request: HttpRequest, secret: str) -> None:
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
