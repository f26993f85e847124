"""This app's parts of the account page."""

from typing import Any

from django import template

from accounts.pages import SignedInRequest, principal_of
from evidence.forms import UploadForm
from evidence.models import Share

register = template.Library()


@register.inclusion_tag("evidence/parts/shares.html")
def own_shares(request: SignedInRequest) -> dict[str, Any]:
    shares = Share.objects.visible_to(principal_of(request))
    shares = shares.filter(experience__author__account=request.user, ended=False)
    return {"shares": shares.select_related("experience__subject").order_by("copy_id", "-id")[:20]}


@register.inclusion_tag("evidence/parts/upload.html")
def upload_fields(request: SignedInRequest) -> dict[str, Any]:
    return {"form": UploadForm(request.user)}
