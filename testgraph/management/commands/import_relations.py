from argparse import ArgumentParser
from typing import Any

from testgraph.importing.files import Source
from testgraph.importing.relations import RelationsImporter
from testgraph.management.importing import ImportCommand


class Command(ImportCommand):
    help = "Import relations between subjects from a CSV of source, relation and target."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        super().add_arguments(parser)

    def importer(self, options: dict[str, Any]) -> RelationsImporter:
        return RelationsImporter(Source.at(options["file"], options["encoding"]))
