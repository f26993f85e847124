"""The home page, search and the top of the vocabulary."""

from typing import Any

from django.http import HttpResponse

from accounts.models import Connection
from accounts.pages import call, commons_page, page, principal_of
from evidence.search.operation import search
from taxonomy.operations.browsing import list_root_subject_types, resolve_subject_type
from testgraph.demo import DEMO_LABEL
from testgraph.kernel.errors import Refusal

SEARCH_FIELDS = ("subject_type", "related_to", "status", "space", "mine", "min_rating", "since", "until", "sort")
STATUSES = ("disputed", "proposed", "agreed", "confirmed", "verified", "unclassified")
SORTS = ("newest", "oldest", "rating")


def home(request: Any) -> HttpResponse:
    return page(request, "pages/home.html", is_demo=Connection.objects.filter(label__endswith=DEMO_LABEL).exists())


@commons_page
def search_page(request: Any) -> HttpResponse:
    filters = {name: request.GET.get(name) for name in SEARCH_FIELDS}
    context = {
        "spaces": principal_of(request).visible.values(),
        "statuses": STATUSES,
        "sorts": SORTS,
        "filtered": any(filters.values()),
    }
    try:
        found = call(request, search, query=request.GET.get("q"), cursor=request.GET.get("cursor"), limit=20, **filters)
    except Refusal as refusal:  # shown beside the form, which keeps what was typed
        response = page(request, "pages/search.html", refusal=refusal, **context)
        response.status_code = refusal.code.http_status
        return response
    return page(request, "pages/search.html", found=found, **context)


@commons_page
def types(request: Any) -> HttpResponse:
    term = request.GET.get("q", "").strip()
    return page(
        request,
        "pages/types.html",
        resolved=call(request, resolve_subject_type, term=term) if term else None,
        children=call(request, list_root_subject_types, limit=100, cursor=request.GET.get("cursor")),
    )
