"""Deriving one space's caches and indexes again from its records, in short transactions."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import Max

from deliberation.claims.rebinding import wrongly_indexed
from deliberation.claims.regrouping import regroup
from deliberation.claims.settling import resettle
from deliberation.debate.lifecycle import open_missing_deliberations
from deliberation.models import Claim, Question, Relay, Stance
from evidence.causal.contradictions import causal_graph_changed
from evidence.models import CONTRADICTS, Experience, Subject
from evidence.search.indexing import experiences_changed, subjects_changed
from portability.verify.derived import indexed_models, orphan_rows
from taxonomy.kinds import TYPE_EDGE, mark_tree_stale
from taxonomy.models import SubjectType
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.executor import upkeep
from testgraph.kernel.models import Space
from testgraph.kernel.records import Derived, record_models
from testgraph.textindex.models import Postings, SpaceIndex
from testgraph.textindex.names import NAME_KEYS, NameRecord
from testgraph.textindex.writing import index_id, repack

Step = Callable[[Write, list[Any]], None]


def rebuild_space(space: Space, *, indexes: bool = True) -> None:
    """It adds no record, so it leaves no ledger entry."""
    if indexes:
        with upkeep(space) as write:
            _rebuild_indexes(write)
    with upkeep(space):
        sql.update(wrongly_indexed(space.id), ["named_in"])
    for rows, step in _steps(space.id):
        _in_steps(space, rows, step)


def follow_type_merges(space: Space) -> None:
    """The part of a rebuild that decides which types each edge is between."""
    for derived in SubjectType.declaration.derived:
        _in_steps(space, SubjectType.objects.filter(space_id__within=[space.id]), _storing(derived))
    _in_steps(space, Claim.objects.filter(space_id__within=[space.id], kind=TYPE_EDGE.name), regroup)


def _in_steps(space: Space, rows: Any, step: Step) -> None:
    for found in sql.in_batches(rows.only("pk")):
        with upkeep(space) as write:
            step(write, list(rows.filter(id__among=[row.pk for row in found]).order_by("pk")))


def _steps(space_id: str) -> Iterator[tuple[Any, Step]]:
    def own(model: Any) -> Any:
        return model.objects.filter(space_id__within=[space_id])

    def derived_columns(model: Any) -> Iterator[tuple[Any, Step]]:
        for derived in model.declaration.derived:
            yield own(model), _storing(derived)

    # Each after those that it reads: a name reads the relays, and a stance its citations.
    for model in sorted(record_models().values(), key=lambda model: (model is not Relay, model is Stance)):
        yield from derived_columns(model)
    yield own(Claim), regroup
    yield own(Question), _settle
    yield own(Claim).filter(kind=TYPE_EDGE.name), TYPE_EDGE.apply
    yield from derived_columns(SubjectType)  # again, now that the edges say which are at the top
    yield own(Experience), lambda write, rows: experiences_changed(write, (row.id for row in rows))
    yield Subject.objects.usable_in(space_id), lambda write, rows: subjects_changed(write, (row.id for row in rows))
    contradicting = Claim.objects.usable_in(space_id).filter(term=CONTRADICTS)
    yield contradicting, lambda write, rows: causal_graph_changed(write, (row.about for row in rows))


def _storing(derived: Derived) -> Step:
    def store(write: Write, rows: list[Any]) -> None:
        wrong = [row for row, _ in derived.correct(rows)]
        sql.update(wrong, derived.columns)

    return store


def _settle(write: Write, questions: list[Question]) -> None:
    resettle(write, (question.id for question in questions))
    open_missing_deliberations(write, [question.id for question in questions])


def _rebuild_indexes(write: Write) -> None:
    space_id = write.space.id
    orphan_rows().filter(space_id=space_id).delete()
    for model in indexed_models():
        if issubclass(model, NameRecord):
            for names in sql.in_batches(model.objects.filter(space_id=space_id)):
                _storing(NAME_KEYS)(write, names)
        Postings.objects.filter(index_id=index_id(model, space_id)).delete()
        SpaceIndex.objects.filter(id=index_id(model, space_id)).delete()
        if (last := model.objects.filter(space_id=space_id).aggregate(last=Max("number"))["last"]) is not None:
            repack(model, space_id, last + 1)
    mark_tree_stale(write)
