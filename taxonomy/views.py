from django.core.paginator import Paginator
from django.db.models import Count, F, Func, OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from accounts.admin_base import record_sightings
from accounts.pages import call, commons_page, page, principal_of
from taxonomy.forms import FindTypeForm
from taxonomy.models import ROOT, TypeEdge
from taxonomy.operations.browsing import list_root_subject_types, resolve_subject_type
from taxonomy.tree import fresh_tree

PER_PAGE = 100


@commons_page
def types(request: HttpRequest) -> HttpResponse:
    form = FindTypeForm(request.GET)
    term = form.cleaned("q")
    return page(
        request,
        "taxonomy/types.html",
        form=form,
        resolved=call(request, resolve_subject_type, term=term) if term else None,
        children=call(request, list_root_subject_types, limit=100, cursor=request.GET.get("cursor")),
    )


def tree_level(request: HttpRequest) -> HttpResponse:
    """One level of the mptt tree, with the number of types that this moderator can see under each."""
    nodes = fresh_tree(principal_of(request))
    node = get_object_or_404(nodes, id=request.GET.get("node", ROOT))
    level = Paginator(nodes.filter(parent_id=node.id).order_by("lft"), PER_PAGE).get_page(request.GET.get("page"))
    below = nodes.filter(tree_id=1, lft__gt=OuterRef("lft"), lft__lt=OuterRef("rght")).order_by()
    counted = Subquery(below.annotate(count=Func(F("id"), function=Count.function)).values("count"))
    children = list(nodes.filter(id__in=[child.id for child in level]).annotate(below=counted).order_by("lft"))
    ancestors = list(node.get_ancestors())
    shown = Q(child_id__among=[one.id for one in (*children, *ancestors, node)])
    record_sightings(request, TypeEdge.objects.filter(shown).values_list("claim_id", flat=True))
    return page(request, "taxonomy/tree.html", node=node, ancestors=ancestors, children=children, level=level)
