"""The review queue, the dispute page and the other pages on which a person rules."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from accounts.pages import call, commons_page, frame_prefix, page, posted, principal_of
from evidence.views.records import fetched, powers_over
from moderation.operations.queue import KIND_LABELS, review_queue
from moderation.operations.rulings import NEED_EVIDENCE, rule_on_case, rule_on_claim
from moderation.operations.takedowns import preview_withdrawal, restore_connection, withdraw_connection
from moderation.operations.track_record import draw_spot_check, track_record
from moderation.operations.verdicts import preview_verdicts
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.links import path_of


@login_required
def queue(request: Any) -> HttpResponse:
    found = call(
        request, review_queue, **{name: request.GET.get(name, "").strip() for name in ("kind", "space", "q", "page")}
    )
    principal = principal_of(request)
    return page(
        request,
        "pages/queue.html",
        queue=found,
        kinds=[(kind, KIND_LABELS[kind], count) for kind, count in found["counts"].items()],
        spaces=[space for space in principal.visible.values() if space.id in principal.rules_in],
        next_page=int(request.GET.get("page") or 1) + 1,
    )


@commons_page
def deliberation(request: Any, id: str) -> HttpResponse:
    refusal = None
    if request.method == "POST":
        verdict, *accept = request.POST.get("verdict", "").split() or [""]
        try:
            given = posted(request, "version", "reason")
            call(request, rule_on_case, deliberation_id=id, verdict=verdict, accept=accept, **given)
        except Refusal as problem:
            refusal = problem
        else:
            messages.success(
                request, "Your request is recorded." if verdict == NEED_EVIDENCE else "Your ruling is recorded."
            )
            return _next_case(request, id)
    document = fetched(request, id)
    choices = call(request, preview_verdicts, id=id)["choices"] if document["metadata"].get("version") else []
    # A deliberation has no words of its own, so a report names what it is about.
    case = document["metadata"]
    about = case.get("question") or case.get("contradiction") or {}
    target_id = about.get("claim_id") or next((one["id"] for one in case["contributions"]), "")
    report = {"report_id": target_id, "may_report": powers_over(request, target_id)["may_report"]}
    response = page(request, "pages/deliberation.html", document=document, choices=choices, refusal=refusal, **report)
    response.status_code = refusal.code.http_status if refusal else 200
    return response


@commons_page
def claim(request: Any, id: str) -> HttpResponse:
    # Only the claim that the server drew counts as a spot-check, or the measured precision would not be honest.
    is_spot_check = request.session.get("spot_check") == id
    if request.method == "POST":
        call(request, rule_on_claim, id=id, spot_check=is_spot_check, **posted(request, "version", "reason", "right"))
        messages.success(request, "Your ruling is recorded.")
        if is_spot_check:
            del request.session["spot_check"]
        return redirect(f"{frame_prefix(request)}/track-record" if is_spot_check else request.path)
    document = fetched(request, id)
    return page(request, "pages/claim.html", document=document, is_spot_check=is_spot_check, **powers_over(request, id))


@login_required
def track_record_page(request: Any) -> HttpResponse:
    return page(request, "pages/track_record.html", record=call(request, track_record))


@login_required
@require_POST
def spot_check(request: Any) -> HttpResponse:
    if claim_id := call(request, draw_spot_check)["claim_id"]:
        request.session["spot_check"] = claim_id
        return redirect(frame_prefix(request) + path_of(claim_id))
    messages.info(request, "There is no confirmed claim to check.")
    return redirect(f"{frame_prefix(request)}/track-record")


@login_required
def withdrawal(request: Any, space_id: str, connection_id: str) -> HttpResponse:
    target = {"space": space_id, "id": connection_id}
    principal = principal_of(request)
    if principal.find_space(space_id).id not in principal.rules_in:
        raise Refusal(Code.FORBIDDEN, "Only an owner of the space, or a moderator in the commons, can do this.")
    if request.method == "POST":
        restoring = "restore" in request.POST
        call(request, restore_connection if restoring else withdraw_connection, **target, **posted(request, "reason"))
        messages.success(request, "Its work is restored." if restoring else "Its work is withdrawn.")
        return redirect(request.path)
    preview = call(request, preview_withdrawal, **target)
    return page(request, "pages/withdrawal.html", preview=preview, space=principal.find_space(space_id))


def _next_case(request: Any, ruled_id: str) -> HttpResponse:
    waiting = [case["id"] for group in call(request, review_queue)["groups"] for case in group["cases"]]
    cases = [id for id in waiting if id.startswith("dlb_")]
    onward = cases[cases.index(ruled_id) + 1 :] if ruled_id in cases else cases
    if onward:
        return redirect(frame_prefix(request) + path_of(onward[0]))
    return redirect("/admin/" if frame_prefix(request) else "/review")


urlpatterns = [
    path("deliberations/<id>", deliberation),
    path("claims/<id>", claim),
    path("track-record", track_record_page),
    path("spot-check", spot_check),
    path("withdrawal/<space_id>/<connection_id>", withdrawal, name="withdrawal"),
]
