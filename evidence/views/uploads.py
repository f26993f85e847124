"""Importing a file on /account. It waits in the data directory between the preview and the import."""

import hashlib
import time
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import render

from accounts.models import Account, Membership
from accounts.pages import SignedInRequest
from accounts.principals import for_import
from evidence.forms import ConfirmUploadForm, UploadForm
from evidence.importers.base import GraphImporter, Review
from evidence.importers.memory import MemoryImporter
from evidence.importers.reviews import reviews_importer
from testgraph.kernel.errors import Code, Refusal, not_found
from testgraph.kernel.importing.files import Source
from testgraph.kernel.importing.running import Entry, run_import
from testgraph.kernel.limits import MAX_NAME, MAX_UPLOAD_BYTES
from testgraph.kernel.principal import Principal, SpaceRef

KEPT_FOR_SECONDS = 3600
# An importer's advice names the command's options. Here they are fields of the form.
FIELD_FOR_OPTION = {
    "--encoding": "the Encoding field",
    "--date-order dmy or --date-order mdy": "the Dates field",
    "--subject-column and --text-column": "the Subject column and Text column fields",
}


def waiting_file(account_id: str) -> Path:
    return settings.HOME / "uploads" / account_id


def forget_old_uploads() -> int:
    old = [one for one in waiting_file("*").parent.glob("*") if one.stat().st_mtime < time.time() - KEPT_FOR_SECONDS]
    for file in old:
        file.unlink(missing_ok=True)
    return len(old)


@login_required
def upload(request: SignedInRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "evidence/import.html", {"form": UploadForm(request.user)})
    if "confirm" in request.POST:
        return _import_previewed(request)
    form = UploadForm(request.user, request.POST, request.FILES)
    if form.is_valid() and (preview := _preview(request, form)):
        return render(request, "evidence/import.html", preview)
    return render(request, "evidence/import.html", {"form": form}, status=400)


def _preview(request: SignedInRequest, form: UploadForm) -> dict[str, Any] | None:
    """Keeps the file and says what importing it would do. If the file is refused, the form says why."""
    file = form.cleaned_data.pop("file")
    if file.size > MAX_UPLOAD_BYTES:
        raise Refusal(Code.LIMIT_EXCEEDED, "The upload is over the limit of 20 MB. Use the import commands.")
    content = file.read()
    path = waiting_file(request.user.id)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    path.write_bytes(content)
    options = form.cleaned_data | {"name": file.name, "sha256": hashlib.sha256(content).hexdigest()}
    try:
        context = _import(request.user, path, options, dry_run=True)
    except Refusal as refusal:
        path.unlink(missing_ok=True)
        for option, field in FIELD_FOR_OPTION.items():
            refusal.message = refusal.message.replace(option, field)
        form.add_error(None, refusal.message)
        return None
    request.session["upload"] = options
    return context | {"confirm": options["sha256"]}


def _import_previewed(request: SignedInRequest) -> HttpResponse:
    path = waiting_file(request.user.id)
    options = request.session.get("upload", {})
    if not path.exists() or options.get("sha256") != ConfirmUploadForm(request.POST).cleaned("confirm"):
        raise not_found("upload", "It was imported, replaced or kept for over an hour. Choose the file again.")
    context = _import(request.user, path, options, dry_run=False)
    path.unlink(missing_ok=True)
    del request.session["upload"]
    return render(request, "evidence/import.html", context)


def _import(account: Account, path: Path, options: dict[str, str], *, dry_run: bool) -> dict[str, Any]:
    source = Source(options["name"], lambda: path.open("rb"), options["encoding"])
    columns = {role: name for role in ("subject", "text") if (name := options[f"{role}_column"])}
    importer: GraphImporter
    if options["kind"] == "memory":
        importer = MemoryImporter(source)
    else:
        importer = reviews_importer(source, columns=columns, date_order=options["date_order"])

    def voice() -> Principal:
        """Asked for each batch, so that leaving the team stops the import."""
        chosen = {"space_id": options["space"]} if options["space"] else {"space__kind": "personal"}
        if (member := Membership.objects.filter(account=account, account__is_active=True, **chosen).first()) is None:
            raise Refusal(Code.FORBIDDEN, "You are no longer in that space.")
        space = SpaceRef(member.space.id, member.space.kind, member.space.name)
        return for_import(importer.source[:MAX_NAME], space, account)

    tally = run_import(importer, voice, dry_run=dry_run)
    reviews = (one.content for one in importer.entries() if isinstance(one, Entry) and isinstance(one.content, Review))
    return {"name": options["name"], "lines": tally.lines(dry_run=dry_run), "samples": list(islice(reviews, 5))}
