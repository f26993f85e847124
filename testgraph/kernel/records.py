"""What each kind of record says about itself. Export, restore, erasure, `verify`, `fetch` and the admin read this."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from django.apps import apps
from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from testgraph.kernel.models import Record

# The `reader` of a record that needs no reader of its own: `fetch` shows its sealed fields.
PLAIN_READER = "plain"


class Stage(IntEnum):
    """Where an export puts a record: after all that it can refer to."""

    VOCABULARY = 1
    EVIDENCE = 2
    CLAIMS = 3
    DEBATE = 4
    LAST = 5


@dataclass(frozen=True)
class Derived:
    """Columns that follow from sealed records. `verify` compares them, and a rebuild or a restore stores them."""

    columns: tuple[str, ...]
    by: Callable[[list[Any]], None] | str
    """Sets the columns of some rows, in memory. A dotted path may name a function that imports the model."""

    def correct(self, rows: list[Any]) -> list[tuple[Any, list[str]]]:
        """Put the rows right in memory. Returns those that were wrong, each with its wrong columns."""
        derive = import_string(self.by) if isinstance(self.by, str) else self.by
        before = [dict(vars(row)) for row in rows]
        derive(rows)
        wrong = []
        for old, row in zip(before, rows, strict=True):
            if columns := [column for column in self.columns if old[column] != vars(row)[column]]:
                wrong.append((row, columns))
        return wrong


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """Columns are named as in the database: `subject_id`, not `subject`. Each is sealed, derived or maintained."""

    id_prefix: str
    export_name: str

    sealed: tuple[str, ...]
    """The ledger commits to these, so they never change."""
    sealed_if_set: tuple[str, ...] = ()
    """Sealed columns that were added after a release. Empty, they are left out, so that old seals still fit."""
    derived: tuple[Derived, ...] = ()
    maintained: tuple[str, ...] = ()
    """Columns that operations keep up to date, and that no `Derived` can work out from the row."""

    parent: str = ""
    """The foreign key to the record that this one is part of. It is hidden and erased with that record."""
    references: tuple[str, ...] = ()
    """Columns beside the foreign keys that can hold an id, or a list of ids, of something in the same export."""
    loose_references: tuple[str, ...] = ()
    """The same, for ids that an export need not hold."""

    blanks: Mapping[str, Any]
    """What erasure writes into the row."""
    kept: tuple[str, ...] = ()
    """Text columns that erasure leaves on purpose."""
    erased_when: Mapping[str, Any] = field(default_factory=dict)
    """The lookups that tell an erased row. By default it is one that holds all its blanks."""
    erased_with_author: bool = True
    """False if others build on it. Erasing an account then leaves it to the rules in portability/erasure."""

    stage: Stage = Stage.LAST
    exported_state: tuple[str, ...] = ()
    """Unsealed columns that an export holds too."""
    restored: bool = True
    """False if it means something only on the server that wrote it."""

    reader: str | None = PLAIN_READER
    """The dotted path of the function that `fetch` calls. None if it is shown only as part of something else."""

    @property
    def erased_lookups(self) -> Mapping[str, Any]:
        return self.erased_when or self.blanks


def record_models() -> dict[str, type["Record"]]:
    """Every kind of record by its id prefix, in the order of an export."""
    declared: list[Any] = [model for model in apps.get_models() if hasattr(model, "declaration")]
    declared.sort(key=lambda model: model.declaration.stage)
    return {model.declaration.id_prefix: model for model in declared}


def children_of(model: type["Record"]) -> list[type["Record"]]:
    return [child for child in record_models().values() if child.parent_model() is model]


def load_records(record_ids: Iterable[str]) -> dict[str, Any]:
    """Records of any kinds and spaces, by id. The caller checks who may see them."""
    ids_by_prefix = defaultdict(list)
    for record_id in record_ids:
        ids_by_prefix[record_id[:3]].append(record_id)
    models = record_models()
    records: dict[str, Any] = {}
    for prefix, ids in ids_by_prefix.items():
        if model := models.get(prefix):
            records |= {record.id: record for record in model.objects.filter(id__among=ids)}
    return records
