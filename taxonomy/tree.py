"""The django-mptt tree of primary parents. mptt's own inserts rewrite the table, so it is numbered here, in bulk."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import QuerySet

from taxonomy import queries
from taxonomy.models import IS_LISTED, ROOT, StaleTree, SubjectType, TreeNode, TypeEdge
from testgraph.kernel import sql
from testgraph.kernel.locks import lock_all_spaces, lock_space, write_transaction
from testgraph.kernel.principal import COMMONS_ID, Principal

COLUMNS = ("id", "parent_id", "name", "space_id", "lft", "rght", "level", "tree_id")
Row = tuple[str, str | None, str, str, int, int, int, int]


def fresh_tree(principal: Principal) -> QuerySet[TreeNode]:
    """The nodes that the principal may see. Count with queries: `lft` and `rght` also span hidden nodes."""
    if is_stale():
        rebuild()
    return TreeNode.objects.filter(space_id__in=list(principal.visible))


def is_stale() -> bool:
    return StaleTree.objects.exists() or not TreeNode.objects.filter(id=ROOT).exists()


def rebuild() -> None:
    with write_transaction():
        lock_space(COMMONS_ID)
        lock_all_spaces()
        queries.clear_tree()
        for rows in sql.batches(numbered_rows(), 5_000):
            sql.insert_rows(TreeNode, [TreeNode._meta.get_field(name) for name in COLUMNS], rows)
        StaleTree.objects.all().delete()


def numbered_rows() -> Iterator[Row]:
    primary = dict(TypeEdge.objects.order_by("-claim_id").values_list("child_id", "parent_id"))
    children = defaultdict(list)
    types = SubjectType.objects.filter(IS_LISTED).order_by("sort_key", "id")
    for node in types.values_list("id", "name", "space_id"):
        children[primary.get(node[0], ROOT)].append(node)

    counter = 1
    stack = [((ROOT, ROOT, COMMONS_ID), counter, iter(children[ROOT]))]
    while stack:
        counter += 1
        (id, name, space_id), left, remaining = stack[-1]
        if child := next(remaining, None):
            stack.append((child, counter, iter(children.get(child[0], ()))))
        else:
            stack.pop()
            yield id, stack[-1][0][0] if stack else None, name, space_id, left, counter, len(stack), 1
