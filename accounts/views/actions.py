"""The one view behind the small forms on record pages. The executor decides who may use each."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from accounts.form_base import ActionForm


@login_required
@require_POST
def act(request: HttpRequest, form_class: type[ActionForm]) -> HttpResponse:
    form = form_class(request.POST)
    return form.respond(request, form.submit(request))


def action(slug: str, form_class: type[ActionForm], *, name: str) -> URLPattern:
    return path(f"actions/{slug}", act, {"form_class": form_class}, name=name)
