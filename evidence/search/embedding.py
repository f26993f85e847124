"""Giving the rows that wait their vectors. The model runs outside every transaction; only storing takes a lock."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from evidence.models import SearchRow
from evidence.search.indexing import vector_for
from evidence.search.queries import waiting_row_ids
from evidence.search.rows import wanted_rows
from testgraph.kernel import sql
from testgraph.kernel.locks import lock_space, read_snapshot, write_transaction
from testgraph.kernel.models import Space
from testgraph.textindex import queries
from testgraph.textindex.meaning.encoder import UnusableModel
from testgraph.textindex.meaning.large import drop_indexes
from testgraph.textindex.meaning.passages import Passage
from testgraph.textindex.meaning.storing import BLOCK_SIZE, add_vectors, forget_vectors
from testgraph.textindex.models import IndexVersion

Embed = Callable[[Sequence[str]], list[bytes]]
NONE = SearchRow.Urgency.NONE.value


class ModelChanged(UnusableModel):
    def __init__(self) -> None:
        super().__init__("The stored vectors are no longer this model's. Give every server the same settings.")


def adopt_model(identity: str) -> None:
    """Make it the model of all vectors. Its name is stored last, so a change that is interrupted runs again."""
    if queries.index_version(IndexVersion.MODEL) == identity:
        return
    with write_transaction():
        IndexVersion.objects.filter(name=IndexVersion.MODEL).delete()
    drop_indexes()
    for space_id in Space.objects.exclude(ledger_sequence=0).values_list("id", flat=True):
        embed_again(space_id)
    with write_transaction():
        IndexVersion.objects.update_or_create(name=IndexVersion.MODEL, defaults={"value": identity})


def embed_again(space_id: str) -> None:
    """Drop a space's vectors and queue its rows, a block at a time so that writes go on."""
    block = 0
    while True:
        with write_transaction():
            lock_space(space_id)
            rows = SearchRow.objects.filter(space_id=space_id, number__gte=block * BLOCK_SIZE)
            is_last = not rows.filter(number__gte=(block + 1) * BLOCK_SIZE).exists()
            forget_vectors(space_id, block, and_later=is_last)
            rows.filter(number__lt=(block + 1) * BLOCK_SIZE, urgency=NONE).update(urgency=SearchRow.Urgency.BACKLOG)
        if is_last:
            return
        block += 1


def embed_waiting(identity: str, embed: Embed, urgency: SearchRow.Urgency, most: int) -> int:
    """Embed some rows of this urgency, and say how many."""
    if not (ids := waiting_row_ids(urgency.value, most)):
        return 0
    with read_snapshot():
        rows = list(SearchRow.objects.filter(id__among=ids).defer("terms"))
        passages = _passages_of(rows)
        stored = queries.stored_vectors((row.space_id, row.number) for row in rows)
    packed = {vector.digest: bytes(vector.packed) for vector in stored}
    texts = {one.digest: one.text for row in rows for one in passages[row.id] if one.digest not in packed}
    if texts:
        packed.update(zip(texts, embed(list(texts.values())), strict=True))

    by_space = defaultdict(list)
    for row in rows:
        by_space[row.space_id].append(row)
    for space_id, group in by_space.items():
        with write_transaction():
            lock_space(space_id)
            if queries.index_version(IndexVersion.MODEL) != identity:
                raise ModelChanged
            unchanged = _still_waiting(space_id, group)
            add_vectors([vector_for(row, one, packed[one.digest]) for row in unchanged for one in passages[row.id]])
            for row in unchanged:
                row.urgency = NONE
            sql.update(unchanged, ["urgency"])
    return len(rows)


def _passages_of(rows: list[SearchRow]) -> dict[str, list[Passage]]:
    """A row that the records do not bear out gets none. `verify` reports it."""
    experience_ids = [row.id for row in rows if not row.is_subject]
    subject_ids = [row.subject_id for row in rows if row.is_subject]
    return defaultdict(list, {row.id: row.passages for row in wanted_rows(experience_ids, subject_ids)})


def _still_waiting(space_id: str, rows: list[SearchRow]) -> list[SearchRow]:
    """A row that was changed or erased meanwhile has lost its number, and what was made from it must not be stored."""
    now = SearchRow.objects.filter(space_id=space_id, number__among=[row.number for row in rows]).exclude(urgency=NONE)
    current = set(now.values_list("id", "number", "passages_digest"))
    return [row for row in rows if (row.id, row.number, row.passages_digest) in current]
