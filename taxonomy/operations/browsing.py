"""The reads with which an AI walks the vocabulary without downloading it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated

from django.db.models import Count, Q, QuerySet
from pydantic import Field, StringConstraints

from accounts.authors import Author, authors_of
from accounts.counting import by_uncounted_author
from deliberation.models import Claim
from deliberation.queries import names_of
from taxonomy.graph import Lineage, describe
from taxonomy.kinds import TYPE_EDGE
from taxonomy.lookup import (
    MAX_CANDIDATES,
    existing_types,
    matching_types,
    nearest_types,
    only_one,
    preferred,
    split_path,
)
from taxonomy.models import IS_LISTED, ROOT, SubjectType, TypeEdge
from taxonomy.replies import SimilarType, TypeSummary
from testgraph.kernel.context import Read
from testgraph.kernel.limits import MAX_BATCH
from testgraph.kernel.operation import operation
from testgraph.kernel.paging import fit, read_cursor, write_cursor
from testgraph.kernel.schema import Cursor, Input, Named, Output

TypeRef = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]
MAX_PATHS = 10
ROOT_TYPE = Named(id=ROOT, name=ROOT)


class PageInput(Input):
    limit: int = Field(50, ge=1, le=MAX_BATCH)
    cursor: Cursor | None = None


class ChildrenInput(PageInput):
    parent: TypeRef


class IndexInput(Input):
    limit: int = Field(MAX_BATCH, ge=1, le=1000)
    cursor: Cursor | None = None


class TermInput(Input):
    term: TypeRef = Field(description="Id, name, alias or path")


class PathInput(Input):
    subject_type: TypeRef


class TypeItem(Output):
    id: str
    name: str
    child_count: int
    parent_ids: list[str] | None = None


class TypePage(Output):
    parent: Named | None = None
    items: list[TypeItem]
    next_cursor: str | None
    next: str | None = None


class TypeResolution(Output):
    match: TypeSummary | Named | None
    candidates: Sequence[SimilarType | TypeSummary]
    next: str


class EdgeView(Output):
    claim_id: str
    relation: str
    target_id: str
    target_type: str
    status: str
    author: Author


class TypePath(Output):
    id: str
    name: str
    path: str
    items: list[TypeItem]
    paths: list[str]
    edges: list[EdgeView]


@operation("Look up a type")
def resolve_subject_type(read: Read, args: TermInput) -> TypeResolution:
    """Try this first to find a type. A miss gives the nearest names. If none fits, walk down from
    list_root_subject_types."""
    if not (terms := split_path(args.term)):
        return TypeResolution(match=ROOT_TYPE, candidates=[], next="Call list_root_subject_types.")
    found = matching_types(read, terms)
    best = preferred(read, found)
    described = describe(
        read, (one.canonical_id for one in [*best, *(f for f in found if f not in best)][:MAX_CANDIDATES])
    )
    if len(best) == 1:
        advice = "Pass match.id as subject_type. list_child_subject_types shows narrower types, list_fields its facts."
        return TypeResolution(match=described[0], candidates=described[1:], next=advice)
    if best:
        return TypeResolution(match=None, candidates=described, next="Several types have this name. Pick one by id.")
    return TypeResolution(
        match=None,
        candidates=nearest_types(read, terms[-1]),
        next="No exact match. Use a candidate if it means the same. Otherwise descend from list_root_subject_types "
        "along the best branch, keep the runners-up, and go back a level before concluding that nothing fits.",
    )


@operation("List the top types")
def list_root_subject_types(read: Read, args: PageInput) -> TypePage:
    """The root `.` with its children. Descend the best branch with list_child_subject_types and keep the runners-up;
    go back a level before concluding that nothing fits."""
    page = _page(read, _visible_types(read).filter(top=True), args)
    page.parent = ROOT_TYPE
    page.next = "Descend the best branch with list_child_subject_types." if page.items else _ADD_ONE
    return page


@operation("List a type's children")
def list_child_subject_types(read: Read, args: ChildrenInput) -> TypePage:
    """One level under a type, given by id, name or path. If no child fits, try a runner-up from the level above
    before adding a type."""
    if not split_path(args.parent):
        return list_root_subject_types.run(read, args)
    parent_id = only_one(read, existing_types(read, args.parent)).canonical_id
    edges = TypeEdge.objects.visible_to(read.principal).filter(parent_id=parent_id)
    page = _page(read, SubjectType.objects.filter(id__in=edges.values("child_id")), args)
    read.show(edges.filter(child_id__among=[item.id for item in page.items]).values_list("claim_id", flat=True))
    page.parent = Named(id=parent_id, name=names_of(SubjectType, [parent_id])[parent_id])
    page.next = None if page.items else f"It has no children. Use it, or try a runner-up one level up. {_ADD_ONE}"
    return page


@operation("List the whole vocabulary")
def vocabulary_index(read: Read, args: IndexInput) -> TypePage:
    """Every type with its parents, paged. Costly on a large vocabulary: prefer resolve_subject_type."""
    after = read_cursor(args.cursor, "")
    types = _visible_types(read).filter(IS_LISTED, id__gt=after)
    rows = list(types.order_by("id").values_list("id", "name")[: args.limit + 1])
    items = _items(read, dict(rows[: args.limit]))
    parents: dict[str, dict[str, str]] = defaultdict(dict)
    for edge in TypeEdge.objects.filter(child_id__among=[item.id for item in items]).order_by("claim_id"):
        parents[edge.child_id][edge.parent_id] = edge.claim_id
    for item in items:
        item.parent_ids = list(parents[item.id])[:MAX_PATHS] or [ROOT]
    items = fit(items)
    read.show(claim_id for item in items for claim_id in parents[item.id].values())
    return TypePage(items=items, next_cursor=write_cursor(items[-1].id) if len(items) < len(rows) else None)


@operation("Show a type's path")
def get_subject_type_path(read: Read, args: PathInput) -> TypePath:
    """Every way from the root to a type, and its own edges as claims that take_stance can dispute or withdraw."""
    if not split_path(args.subject_type):
        return TypePath(id=ROOT, name=ROOT, path=ROOT, items=[], paths=[ROOT], edges=[])
    type_id = only_one(read, existing_types(read, args.subject_type)).canonical_id
    lineage = Lineage([type_id])
    paths = _paths_to(lineage, type_id)
    own = list(Claim.objects.visible_to(read.principal).filter(about=type_id, kind=TYPE_EDGE.name).order_by("id")[:50])
    names = names_of(SubjectType, [*(id for path in paths for id in path), *(claim.toward for claim in own)])
    authors = authors_of(claim.author_id for claim in own)
    read.show([*(id for path in paths for id in lineage.claims_along(path)), *(claim.id for claim in own)])
    spelled = [" > ".join(names[id] for id in path[-60:]) for path in paths]
    return TypePath(
        id=type_id,
        name=names[type_id],
        path=spelled[0],
        items=_items(read, {id: names[id] for id in paths[0]}),
        paths=spelled,
        edges=[
            EdgeView(
                claim_id=claim.id,
                relation=claim.predicate,
                target_id=claim.toward,
                target_type=names[claim.toward],
                status=claim.status,
                author=authors[claim.author_id],
            )
            for claim in own
        ],
    )


_ADD_ONE = "Only if nothing fits, add a type with resolve_subject_hierarchy."


def _visible_types(read: Read) -> QuerySet[SubjectType]:
    uncounted = by_uncounted_author() & ~Q(author__account=read.principal.account_id)
    return SubjectType.objects.visible_to(read.principal).exclude(uncounted & Q(top=True))


def _page(read: Read, types: QuerySet[SubjectType], args: PageInput) -> TypePage:
    key, id = read_cursor(args.cursor, ["", ""])
    if id:
        types = types.filter(Q(sort_key__gt=key) | Q(id__gt=id), sort_key__gte=key)
    rows = list(types.order_by("sort_key", "id").values_list("id", "name", "sort_key", named=True)[: args.limit + 1])
    items = fit(_items(read, {row.id: row.name for row in rows[: args.limit]}))
    if len(items) == len(rows):
        return TypePage(items=items, next_cursor=None)
    last = rows[len(items) - 1]
    return TypePage(items=items, next_cursor=write_cursor([last.sort_key, last.id]))


def _items(read: Read, names: dict[str, str]) -> list[TypeItem]:
    edges = TypeEdge.objects.visible_to(read.principal).filter(parent_id__among=list(names))
    counts = dict(edges.values_list("parent_id").annotate(Count("child_id", distinct=True)))
    return [TypeItem(id=id, name=name, child_count=counts.get(id, 0)) for id, name in names.items()]


def _paths_to(lineage: Lineage, type_id: str) -> list[list[str]]:
    """Top down, the primary path first. Several parents multiply the paths, so only the first few are built."""
    paths: list[list[str]] = []
    stack = [[type_id]]
    while stack and len(paths) < MAX_PATHS:
        path = stack.pop()
        if parents := list(lineage.parents[path[0]])[:MAX_PATHS]:
            stack += [[parent, *path] for parent in reversed(parents)]
        else:
            paths.append(path)
    return paths
