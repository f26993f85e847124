"""The small forms on record pages. Each is one operation; the executor decides who may use it."""

import json
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from accounts.pages import call, next_url, page, posted, principal_of
from evidence.operations.experiences import correct_experience, delete_experience, save_experience
from evidence.operations.sharing import share_experience
from moderation.operations import rulings, takedowns
from moderation.operations.account_trust import set_standing
from portability.erasure import erase_experience
from testgraph.kernel.errors import Refusal, not_found
from testgraph.kernel.links import path_of

# Each action: its operation, the form's fields beside `id`, and what to say afterwards.
ACTIONS = {
    "rule": (rulings.rule_on_claim, ("version", "right", "reason"), "Your ruling is recorded."),
    "correct-fact": (rulings.correct_fact, ("version", "value", "reason"), "The fact is corrected."),
    "correct-type": (rulings.correct_type, ("subject_type", "same_name", "reason"), "The type is corrected."),
    "merge-subject": (rulings.merge_subject, ("name", "reason"), "Merged. Both names keep working."),
    "rename": (rulings.rename, ("name", "reason"), "Renamed. The old name stays as an alias."),
    "move-type": (rulings.move_type, ("subject_type", "reason"), "The type is moved."),
    "merge-type": (rulings.merge_type, ("subject_type", "reason"), "Merged. Both names keep working."),
    "report": (takedowns.report_content, ("reason",), "Reported. A moderator will look at it."),
    "dismiss": (takedowns.dismiss_reports, ("reason",), "The reports are dismissed."),
    "take-down": (takedowns.take_down, ("reason",), "It is taken down."),
    "put-back": (takedowns.put_back, ("reason",), "It is back."),
    "standing": (set_standing, ("action", "reason"), "The account's standing is changed."),
    "correct": (correct_experience, ("text", "rating", "experienced_at", "subject", "origin"), "Corrected."),
    "delete": (delete_experience, (), "Deleted. You can restore it here."),
    "restore": (correct_experience, ("restore",), "Restored."),
    "erase": (erase_experience, (), "Erased for good."),
    "share": (share_experience, ("to_space",), ""),
}
EXPERIENCE_FIELDS = ("subject", "text", "subject_type", "same_name", "context", "rating", "experienced_at", "space")


@login_required
@require_POST
def act(request: Any, name: str) -> HttpResponse:
    if name not in ACTIONS:
        raise not_found("action", "")
    operation, fields, message = ACTIONS[name]
    arguments: dict[str, Any] = posted(request, "id", *fields)
    if "value" in arguments and "as_text" not in request.POST:
        arguments["value"] = _typed(arguments["value"])
    reply = call(request, operation, **arguments)
    if "share_id" in reply:
        return redirect("share", reply["share_id"])
    messages.success(request, message)
    return redirect(next_url(request, "/"))


@login_required
def write(request: Any) -> HttpResponse:
    spaces, refusal = principal_of(request).spaces.values(), None
    if request.method == "POST":
        try:
            saved = call(request, save_experience, origin="verbatim", **posted(request, *EXPERIENCE_FIELDS))
            return redirect(path_of(saved["experience_id"]))
        except Refusal as problem:  # shown beside the form, which keeps what was typed
            refusal = problem
    response = page(request, "pages/write.html", spaces=spaces, refusal=refusal, given=request.POST or request.GET)
    response.status_code = refusal.code.http_status if refusal else 200
    return response


def _typed(text: str) -> Any:
    """The value being corrected was a number, a truth value or a structure, so this one may be too."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
