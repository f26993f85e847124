"""The addresses of pages. Those about records are served twice: on the site, and inside the admin."""

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

PAGES = {
    "sub": "subjects",
    "exp": "experiences",
    "clm": "claims",
    "dlb": "deliberations",
    "typ": "types",
}


def path_of(record_id: str) -> str:
    """Not `reverse`: replies hold these addresses too, and an import should not have to load every view."""
    return f"/{PAGES.get(record_id[:3], 'records')}/{record_id}"


def url_of(record_id: str) -> str:
    return settings.BASE_URL + path_of(record_id)


def admin_path_of(record_id: str) -> str:
    return reverse("admin:index").removesuffix("/") + path_of(record_id)


def in_admin(request: HttpRequest) -> bool:
    return request.resolver_match is not None and request.resolver_match.namespace == "admin"


def record_url(request: HttpRequest, record_id: str) -> str:
    """A record's page, for a reader who stays where they are: on the site or in the admin."""
    return admin_path_of(record_id) if in_admin(request) else path_of(record_id)


def page_url(request: HttpRequest, name: str, *args: str) -> str:
    """The same, for a route that is named both on the site and in the admin's namespace."""
    return reverse(f"admin:{name}" if in_admin(request) else name, args=args)
