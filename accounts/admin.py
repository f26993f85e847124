"""Accounts and connections, and the kernel's spaces and calls, which are listed by who is asking."""

from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest

from accounts.admin_base import InSpaces, ReadOnly, link_to_account
from accounts.models import Account, Connection, Membership
from accounts.pages import principal_of
from testgraph.kernel.models import Call, LedgerDetail, Space


@admin.register(Account)
class AccountAdmin(ReadOnly):
    list_display = ("account", "counted", "trusted", "is_active", "is_staff", "date_joined")
    list_display_links = None
    list_filter = ("counted", "is_active")
    search_fields = ("name", "username", "=id")
    fields = ("name", "username", "counted", "trusted", "is_active", "is_staff", "date_joined")

    def account(self, row: Account) -> str:
        return link_to_account(row.id, str(row))


@admin.register(Connection)
class ConnectionAdmin(ReadOnly):
    """A moderator's own, and those that wrote in a space which the moderator can see."""

    list_display = ("label", "account", "kind", "created_at", "revoked_at")
    list_select_related = ("account",)
    search_fields = ("label", "=id")
    fields = ("id", "label", "account", "kind", "created_at", "revoked_at")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        wrote = LedgerDetail.objects.filter(connection_id=OuterRef("id"))
        wrote = wrote.filter(entry__space_id__within=principal_of(request).visible)
        return super().get_queryset(request).filter(Q(account_id=principal_of(request).account_id) | Exists(wrote))


@admin.register(Membership)
class MembershipAdmin(InSpaces):
    list_display = ("account", "space", "is_owner")
    list_select_related = ("account", "space")
    search_fields = ()


@admin.register(Space)
class SpaceAdmin(ReadOnly):
    list_display = ("name", "kind", "ledger_sequence", "ledger_time")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(id__in=list(principal_of(request).visible))


@admin.register(Call)
class CallAdmin(ReadOnly):
    """A call is in no space, so a moderator sees only those of their own connections."""

    list_display = ("at", "operation", "outcome", "connection_id", "receipt_id")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        own = Connection.objects.filter(account_id=principal_of(request).account_id)
        return super().get_queryset(request).filter(connection_id__in=own.values("id"))
