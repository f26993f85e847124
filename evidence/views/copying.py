from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.pages import SignedInRequest, principal_of
from accounts.views.teams import own_membership
from evidence.forms import CopySubjectsForm, FindSubjectForm
from evidence.models import Subject
from testgraph.kernel.text import count_of, name_key


@login_required
def copy_to_team(request: SignedInRequest, id: str) -> HttpResponse:
    team = own_membership(request, id).space
    if request.method == "POST":
        copied = CopySubjectsForm(request.POST).submit(request, space=team.id)
        subjects = count_of(copied["subjects"], "subject")
        relations = count_of(copied["relations"], "relation")
        messages.success(request, f"Copied {subjects} and {relations}.")
        return redirect("team", id)
    form = FindSubjectForm(request.GET)
    own = Subject.objects.filter(space_id=principal_of(request).default_space_id, canonical_id=F("id"))
    if wanted := name_key(form.cleaned("q")):
        own = own.filter(names__key__contains=wanted).distinct()
    return render(request, "evidence/copy.html", {"team": team, "form": form, "subjects": own.order_by("-id")[:200]})
