from argparse import ArgumentParser
from typing import Any

from accounts.management.base import ImportCommand
from evidence.importers.relations import RelationsImporter
from testgraph.kernel.importing.files import Source


class Command(ImportCommand):
    help = "Import relations between subjects from a CSV of source, relation and target."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        super().add_arguments(parser)

    def importer(self, options: dict[str, Any]) -> RelationsImporter:
        return RelationsImporter(Source.at(options["file"], options["encoding"]))
