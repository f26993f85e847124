"""A page for each subject, experience and type, and a plain one for every other record."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path

from accounts.pages import call, commons_page, frame_prefix, page, principal_of
from evidence.models import Experience
from evidence.operations.fetch import fetch
from evidence.operations.subject_graph import subject_graph
from moderation.models import AbuseReport
from taxonomy.operations.browsing import list_child_subject_types
from testgraph.kernel.errors import not_found
from testgraph.kernel.executor import Reply
from testgraph.kernel.links import path_of
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.records import load_records


def fetched(request: Any, id: str) -> Reply:
    if not request.path.endswith(path_of(id)):
        raise not_found("page")
    return call(request, fetch, id=id, cursor=request.GET.get("cursor"), as_of=request.GET.get("as_of"))


def powers_over(request: Any, id: str) -> dict[str, Any]:
    """What this person may do about a record that they have just been shown."""
    record, principal = load_records([id]).get(id), principal_of(request)
    is_public = record is not None and record.space_id == COMMONS_ID
    may_rule = record is not None and record.space_id in principal.rules_in and "as_of" not in request.GET
    reports = (
        AbuseReport.objects.filter(target_id=id, handled=False).order_by("id")[:10] if is_public and may_rule else []
    )
    return {
        "may_rule": may_rule,
        "may_take_down": may_rule and record is not None and record.space_id != principal.default_space_id,
        "may_report": is_public and principal.is_person,
        "is_public": is_public,
        "reports": reports,
        "space_id": record.space_id if record else "",
    }


@commons_page
def subject(request: Any, id: str) -> HttpResponse:
    document = fetched(request, id)
    if document["id"] != id:  # it was merged
        return redirect(frame_prefix(request) + path_of(document["id"]))
    around = None if "as_of" in request.GET else call(request, subject_graph, id=id)
    return page(request, "pages/subject.html", document=document, around=around, **powers_over(request, id))


@commons_page
def experience(request: Any, id: str) -> HttpResponse:
    document = part = fetched(request, id)
    while cursor := part.get("next_cursor"):  # the form for correcting it must hold the whole text
        part = call(request, fetch, id=id, cursor=cursor, as_of=request.GET.get("as_of"))
        document["text"] += part["text"]
    principal, record = principal_of(request), Experience.objects.select_related("author").get(id=id)
    powers, account_id = powers_over(request, id), record.author.account_id
    is_own = principal.is_person and account_id == principal.account_id and "as_of" not in request.GET
    return page(
        request,
        "pages/experience.html",
        document=document,
        is_own=is_own,
        may_erase=is_own or (powers["may_rule"] and account_id is None),
        other_spaces=[space for space in principal.visible.values() if space.id != record.space_id],
        **powers,
    )


@commons_page
def subject_type(request: Any, id: str) -> HttpResponse:
    document = fetched(request, id)
    children = call(request, list_child_subject_types, parent=id, limit=100, cursor=request.GET.get("after"))
    powers = powers_over(request, document["id"])
    return page(request, "pages/type.html", document=document, children=children, **powers)


@commons_page
def record(request: Any, id: str) -> HttpResponse:
    return page(request, "pages/record.html", document=fetched(request, id), **powers_over(request, id))


urlpatterns = [
    path("subjects/<id>", subject),
    path("experiences/<id>", experience),
    path("types/<id>", subject_type),
    path("records/<id>", record),
]
