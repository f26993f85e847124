from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin, auth
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path
from django.views.decorators.http import require_POST

from accounts.models import Account, Connection
from accounts.pages import next_url, page
from evidence.views import records
from moderation.admin import LISTS
from moderation.models import Moderation
from moderation.views import cases
from taxonomy.views import tree_level
from testgraph.kernel.models import LedgerDetail
from testgraph.kernel.principal import COMMONS_ID


class Console(admin.AdminSite):
    site_header = site_title = "TestGraph"

    def get_urls(self) -> list[Any]:
        shared = [*records.urlpatterns, *cases.urlpatterns]
        return [
            *(path(str(one.pattern), self.admin_view(self.framed(one.callback))) for one in shared),
            path("tree", self.admin_view(self.framed(tree_level)), name="tree"),
            path("contributors/<id>", self.admin_view(self.framed(contributor)), name="contributor"),
            *(one for one in super().get_urls() if not str(getattr(one, "name", "")).startswith("password_change")),
        ]

    def framed(self, view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def in_admin(request: Any, **kwargs: Any) -> HttpResponse:
            response = view(request, **kwargs)
            if isinstance(response, TemplateResponse):
                frame = self.each_context(request) | {"frame": "admin/frame.html"}
                response.context_data = (response.context_data or {}) | frame
            return response

        return in_admin

    def index(self, request: Any, extra_context: Any = None) -> Any:
        return self.framed(cases.queue)(request)

    def login(self, request: Any, extra_context: Any = None) -> HttpResponse:
        """There are no passwords. An owner who is no moderator has the same queue on the site."""
        if not request.user.is_authenticated:
            return redirect_to_login(next_url(request, "/admin/"))
        return redirect(next_url(request, "/admin/") if self.has_permission(request) else "/review")

    def logout(self, request: Any, extra_context: Any = None) -> Any:
        return require_POST(_sign_out)(request)


def contributor(request: Any, id: str) -> HttpResponse:
    """An account as a moderator sees it: its standing, and only the connections that wrote to the commons."""
    account = get_object_or_404(Account, id=id)
    public = LedgerDetail.objects.filter(entry__space_id=COMMONS_ID)
    connections = Connection.objects.filter(account=account, id__in=public.values("connection_id"))
    acts = Moderation.objects.filter(space_id=COMMONS_ID, target_id=id).select_related("author__account")
    return page(
        request,
        "admin/contributor.html",
        account=account,
        connections=connections[:50],
        acts=acts.order_by("-id")[:20],
        commons_id=COMMONS_ID,
    )


def _sign_out(request: Any) -> HttpResponse:
    auth.logout(request)
    return redirect("/")


site = Console()
for model, options in LISTS.items():
    site.register(model, options)
