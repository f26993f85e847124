"""The admin: the review queue, the pages that it shares with the site, and read-only lists."""

from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils.module_loading import import_string
from django.utils.text import capfirst

from accounts.admin_base import PlainList, ReadOnly
from accounts.pages import View, next_url
from accounts.views.signing_in import sign_out
from evidence.models import Revision
from moderation.views import cases
from testgraph.kernel.models import Record
from testgraph.kernel.records import record_models

# Named, not imported: every command loads the admin, and few need the routes.
PAGES = ("taxonomy.urls.admin_pages", "evidence.urls.admin_pages", "moderation.urls.admin_pages")
UNLISTED = (Revision,)  # its experience's page lists it


class Console(admin.AdminSite):
    site_header = site_title = "TestGraph"

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        """Only a `ReadOnly` gets in. Other packages register forms that would show tokens and skip the ledger."""
        if admin_class is not None and issubclass(admin_class, ReadOnly):
            super().register(model_or_iterable, admin_class, **options)

    def get_urls(self) -> list[Any]:
        pages = [
            path(str(route.pattern), self.admin_view(self.framed(route.callback)), name=route.name)
            for routes in PAGES
            for route in import_string(routes)
        ]
        *stock, catch_all = super().get_urls()
        stock = [route for route in stock if not str(getattr(route, "name", "")).startswith("password_change")]
        plain = path("<app_label>/<model_name>/", self.admin_view(self.plain_list), name="plain_list")
        return [*pages, *stock, plain, catch_all]

    def plainly_listed(self) -> list[type[Record]]:
        """The records that have a page and no ModelAdmin. Read on each request, so it follows the installed apps."""
        with_page = [model for model in record_models().values() if model.declaration.reader is not None]
        return [model for model in with_page if not self.is_registered(model) and model not in UNLISTED]

    def plain_list(self, request: HttpRequest, app_label: str, model_name: str) -> HttpResponse:
        for model in self.plainly_listed():
            if (model._meta.app_label, model._meta.model_name) == (app_label, model_name):
                return PlainList(model, self).changelist_view(request)
        raise Http404

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        listed = {app["app_label"]: app for app in super().get_app_list(request, app_label)}
        for model in self.plainly_listed():
            meta = model._meta
            if app_label in (None, meta.app_label) and self.has_permission(request):
                url = reverse("admin:plain_list", args=[meta.app_label, meta.model_name])
                new_app = {"name": meta.app_config.verbose_name, "app_label": meta.app_label, "app_url": url}
                app = listed.setdefault(meta.app_label, {**new_app, "models": []})
                name = capfirst(meta.verbose_name_plural)
                app["models"].append({"name": name, "object_name": meta.object_name, "admin_url": url})
        return list(listed.values())

    def framed(self, view: View) -> View:
        """Puts one of the site's pages inside the admin's header and styles."""

        @wraps(view)
        def in_admin(request: HttpRequest, **kwargs: Any) -> HttpResponse:
            response = view(request, **kwargs)
            if isinstance(response, TemplateResponse):
                frame = self.each_context(request) | {"frame": "admin/frame.html"}
                response.context_data = (response.context_data or {}) | frame
            return response

        return in_admin

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return self.framed(cases.queue)(request)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There are no passwords. An owner who is no moderator has the same queue on the site."""
        if not request.user.is_authenticated:
            return redirect_to_login(next_url(request, "admin:index"))
        if self.has_permission(request):
            return redirect(next_url(request, "admin:index"))
        return redirect("queue")

    def logout(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return sign_out(request)
