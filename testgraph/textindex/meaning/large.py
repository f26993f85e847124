"""A large space on PostgreSQL gets a pgvector index, which proposes the rows to score in place of all of them.

Each space has an index of its own: in a shared one, other spaces' rows would decide which neighbours are found.
"""

import logging
from collections import Counter
from collections.abc import Iterable

from django.conf import settings
from django.db import DatabaseError, connection

from testgraph.kernel.text import digest
from testgraph.textindex import queries
from testgraph.textindex.meaning import storing
from testgraph.textindex.models import VectorBlock

logger = logging.getLogger(__name__)
INDEX_PREFIX = "textindex_nearest_"
MAX_DIMENSIONS = 4000  # the most that pgvector indexes


def index_name(space_id: str) -> str:
    return INDEX_PREFIX + digest(space_id)


def indexed_spaces(block_space_ids: Iterable[str]) -> set[str]:
    """Given the space of each block, those spaces that are searched through their index."""
    if connection.vendor != "postgresql" or not (large := _large_spaces(block_space_ids)):
        return set()
    usable = queries.indexes_named(INDEX_PREFIX)
    return {space_id for space_id in large if usable.get(index_name(space_id))}


def index_large_spaces(dimensions: int, memory: str = "512MB") -> bool:
    """Build the indexes that are missing, while searches and writes go on. False if this database cannot."""
    if connection.vendor != "postgresql" or dimensions > MAX_DIMENSIONS:
        return False
    block_space_ids = list(VectorBlock.objects.values_list("space_id", flat=True))
    for space_id in _large_spaces(block_space_ids) - indexed_spaces(block_space_ids):
        try:
            queries.prepare_pgvector()
        except DatabaseError:
            logger.warning("A space is large, but pgvector 0.7 or later cannot be used. Every vector is scored.")
            return False
        queries.create_nearest_index(index_name(space_id), space_id, dimensions, memory)
    return True


def drop_indexes() -> None:
    """Before vectors of another size are stored."""
    if connection.vendor == "postgresql":
        for name in queries.indexes_named(INDEX_PREFIX):
            queries.drop_index(name)


def _large_spaces(block_space_ids: Iterable[str]) -> set[str]:
    counts = Counter(block_space_ids)
    return {space_id for space_id, count in counts.items() if count * storing.BLOCK_SIZE >= settings.PGVECTOR_FROM_ROWS}
