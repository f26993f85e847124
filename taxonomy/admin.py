from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest

from accounts.admin_base import InSpaces, link_to
from accounts.pages import principal_of
from taxonomy.models import FieldVersion, SubjectType, TypeName
from testgraph.kernel.text import name_key, predicate_key
from testgraph.textindex.names import NameRecord


def ids_named(request: HttpRequest, model: Any, term: str) -> list[str]:
    """The things with this id, or with a name that starts so. It reads along the index of names."""
    key = name_key(term)
    names = model.objects.visible_to(principal_of(request)).filter(key__gte=key, key__lt=key + "\U0010ffff")
    return [term, *names.order_by("key").values_list("named_id", flat=True)[:200]]


class NamedList(InSpaces):
    """Subjects or types, found by any of their names."""

    list_select_related = ("space", "author")
    search_help_text = "The start of a name or alias, or an id"
    names: type[NameRecord]

    @admin.display(description="name")
    def subject(self, row: Any) -> str:
        return link_to(row.id, row.name)

    def matching(self, request: HttpRequest, term: str) -> Q:
        return Q(id__among=ids_named(request, self.names, term))


@admin.register(SubjectType)
class SubjectTypeAdmin(NamedList):
    list_display = ("subject", "description", "space", "author", "created_at")
    names = TypeName


@admin.register(FieldVersion)
class FieldVersionAdmin(InSpaces):
    list_display = ("field", "many", "space", "author", "created_at")
    list_select_related = ("space", "author")
    search_help_text = "A name, or an id"

    def field(self, row: FieldVersion) -> str:
        return link_to(row.id, str(row))

    def matching(self, request: HttpRequest, term: str) -> Q:
        return Q(key=predicate_key(term))
