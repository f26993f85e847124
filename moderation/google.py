"""Google sign-in through django-allauth. Only Google's stable id for the person is kept."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.models import Account
from accounts.pages import SignedInRequest
from accounts.principals import for_person
from accounts.provisioning import create_account
from accounts.throttle import SIGN_UPS
from accounts.views.signing_in import SIGNUP_CLOSED, confirm_last_way_in
from moderation.operations.account_trust import google_link_changed, should_count
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.executor import execute
from testgraph.kernel.locks import lock_name, write_transaction


class SignInAdapter(DefaultAccountAdapter):
    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """The pages say what happened in their own words."""

    def respond_user_inactive(self, request: HttpRequest, user: Any) -> HttpResponse:
        raise Refusal(Code.FORBIDDEN, "This account is suspended.")


class GoogleAdapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """Link or create here, so that allauth only ever signs in an identity that it knows."""
        identity = {"provider": "google", "uid": sociallogin.account.uid}
        is_linking = sociallogin.state.get("process") == "connect" and request.user.is_authenticated
        if not is_linking and not sociallogin.is_existing:
            if not settings.ALLOW_SIGNUP:
                raise Refusal(Code.FORBIDDEN, SIGNUP_CLOSED)
            SIGN_UPS.count(request)
        with write_transaction():
            lock_name(f"google {identity['uid']}")
            link = SocialAccount.objects.filter(**identity).first()
            if link is None:
                account = request.user if is_linking else create_account()
                link = SocialAccount.objects.create(user=account, **identity)
            SocialAccount.objects.filter(pk=link.pk).update(extra_data={})
        if is_linking and link.user != request.user:
            raise Refusal(
                Code.CONFLICT,
                "That Google identity is already linked to another account here, so nothing was changed. "
                "Sign out and sign in with Google to reach that account.",
            )
        _recount(link.user)
        if is_linking:
            messages.success(request, "Google is linked. You can sign in with it from now on.")
            raise ImmediateHttpResponse(redirect("account"))
        link.refresh_from_db()
        sociallogin.account, sociallogin.user = link, link.user

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        raise Refusal(Code.INVALID_INPUT, "Signing in with Google was cancelled or failed. Go back and try again.")


@login_required
@require_POST
def unlink(request: SignedInRequest) -> HttpResponse:
    keys = request.user.keys.filter(connection=None, revoked_at=None)
    if page := confirm_last_way_in(request, keys_left=keys.exists()):
        return page
    SocialAccount.objects.filter(user=request.user).delete()
    _recount(request.user)
    messages.success(request, "Google is unlinked.")
    return redirect("account")


def _recount(account: Account) -> None:
    if account.counted != should_count(account):
        execute(google_link_changed, for_person(account), {"source_model": "person"})
