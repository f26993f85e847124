"""Keeping the stored vectors. The caller holds the lock of their space, and they change in the caller's transaction."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from testgraph.kernel import sql
from testgraph.textindex import queries
from testgraph.textindex.models import Vector, VectorBlock, new_stamp
from testgraph.textindex.queries import Place

BLOCK_SIZE = 1024


def add_vectors(vectors: Sequence[Vector]) -> None:
    sql.insert(vectors, ignore_conflicts=True)
    _restamp((vector.space_id, vector.number) for vector in vectors)


def take_vectors(places: Iterable[Place]) -> dict[Place, dict[str, bytes]]:
    """Delete these rows' vectors, and return them by digest so that the caller can put back those that still apply."""
    taken: dict[Place, dict[str, bytes]] = defaultdict(dict)
    for vector in queries.stored_vectors(places):
        taken[vector.space_id, vector.number][vector.digest] = bytes(vector.packed)
    queries.delete_vectors(taken)
    _restamp(taken)
    return taken


def forget_vectors(space_id: str, block: int, *, and_later: bool) -> None:
    vectors = Vector.objects.filter(space_id=space_id, number__gte=block * BLOCK_SIZE)
    blocks = VectorBlock.objects.filter(space_id=space_id, block__gte=block)
    if not and_later:
        vectors = vectors.filter(number__lt=(block + 1) * BLOCK_SIZE)
        blocks = blocks.filter(block=block)
    vectors.delete()
    blocks.delete()


def _restamp(places: Iterable[Place]) -> None:
    """A new stamp tells every process that its copy of the block is out of date."""
    blocks = {(space_id, number // BLOCK_SIZE) for space_id, number in places}
    queries.store_stamps([queries.Stamp(*block, new_stamp()) for block in sorted(blocks)])
