from django.contrib import admin

from accounts.admin_base import InSpaces, link_to, link_to_account
from moderation.models import AbuseReport, Moderation
from testgraph.kernel.text import shorten


@admin.register(AbuseReport, Moderation)
class ActAdmin(InSpaces):
    list_display = ("act", "why", "by", "created_at")
    list_select_related = ("author__account",)

    def act(self, row: AbuseReport | Moderation) -> str:
        if row.target_id.startswith("acc_"):
            return link_to_account(row.target_id, str(row))
        return str(row) if row.target_id.startswith("con_") else link_to(row.target_id, str(row))

    def why(self, row: AbuseReport | Moderation) -> str:
        return shorten(row.reason, 200)

    def by(self, row: AbuseReport | Moderation) -> str:
        return str(row.author.account or row.author)
