"""Claims, deliberations and resolutions are searched by subject, so their lists are in evidence/admin.py."""

from django.contrib import admin

from accounts.admin_base import InSpaces, SpaceFilter, TextList, link_to
from deliberation.models import Contribution, Stance


@admin.register(Stance)
class StanceAdmin(InSpaces):
    list_display = ("stance", "author", "source_model", "blind", "live", "confidence", "created_at")
    list_select_related = ("author",)
    list_filter = (SpaceFilter, "position", "blind")
    reveals = "claim_id"

    def stance(self, row: Stance) -> str:
        return link_to(row.claim_id, row.position)


admin.site.register(Contribution, TextList)
