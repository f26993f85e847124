from collections.abc import Iterator

from evidence.importers.base import GraphImporter, Item, Link, entry_for
from testgraph.kernel.importing.files import Source, Table
from testgraph.kernel.importing.running import Entry, Skipped, Unusable
from testgraph.kernel.importing.values import name_in

COLUMNS = {
    "source": ("source", "from"),
    "relation": ("relation", "relationship", "predicate"),
    "target": ("target", "to"),
}


class RelationsImporter(GraphImporter):
    name = "import_relations"

    def __init__(self, file: Source) -> None:
        self.table, self.source = Table(file, COLUMNS), file.name

    def entries(self) -> Iterator[Entry[Item] | Skipped]:
        columns = {role: self.table.find(names) or role for role, names in COLUMNS.items()}
        for found in self.table.rows():
            if isinstance(found, Skipped):
                yield found
                continue
            row, cells = found
            try:
                yield entry_for(row, Link(*(name_in(cells[column], role) for role, column in columns.items())))
            except Unusable as problem:
                yield Skipped(row, str(problem))
