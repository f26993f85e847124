from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.pages import call, posted
from evidence.operations.sharing import approve_share, end_share, preview_share


@login_required
def share(request: Any, id: str) -> HttpResponse:
    if request.method == "POST":
        call(request, approve_share if "approve" in request.POST else end_share, id=id, **posted(request, "version"))
        return redirect(request.path)
    return render(request, "account/share.html", {"share": call(request, preview_share, id=id)})
