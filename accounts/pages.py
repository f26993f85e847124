from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponse
from django.template.response import TemplateResponse
from django.utils.http import url_has_allowed_host_and_scheme

from accounts.principals import for_person
from testgraph.kernel.executor import Reply, execute
from testgraph.kernel.operation import Operation
from testgraph.kernel.principal import Principal

View = Callable[..., HttpResponse]


def principal_of(request: Any) -> Principal:
    if not hasattr(request, "principal"):
        request.principal = for_person(request.user) if request.user.is_authenticated else Principal()
    return request.principal


def call(request: Any, operation: Operation, /, **arguments: Any) -> Reply:
    """An empty form field is an argument that was not given."""
    given = {name: value for name, value in arguments.items() if value not in ("", None)}
    return execute(operation, principal_of(request), given | ({"source_model": "person"} if operation.writes else {}))


def posted(request: Any, *names: str) -> dict[str, str]:
    # Browsers send a text area's line breaks as CRLF, whatever the person typed.
    return {name: request.POST.get(name, "").replace("\r\n", "\n") for name in names}


def commons_page(view: View) -> View:
    """Open to visitors, unless sign-up is closed."""

    @wraps(view)
    def guarded(request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.user.is_authenticated or (settings.ALLOW_SIGNUP and request.method in ("GET", "HEAD")):
            return view(request, *args, **kwargs)
        return redirect_to_login(request.get_full_path())

    return guarded


def frame_prefix(request: Any) -> str:
    """Record pages are served both on the site and inside the admin, and their links stay where they are."""
    return "/admin" if request.path.startswith("/admin/") else ""


def page(request: Any, template: str, **context: Any) -> TemplateResponse:
    return TemplateResponse(request, template, {"frame": "base.html", "prefix": frame_prefix(request), **context})


def next_url(request: Any, default: str = "/account") -> str:
    wanted = request.POST.get("next") or request.GET.get("next", "")
    return wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None) else default
