from argparse import ArgumentParser
from typing import Any

from testgraph.importing.files import Source
from testgraph.importing.memory import MemoryImporter
from testgraph.management.importing import ImportCommand


class Command(ImportCommand):
    help = "Import the MCP memory server's file, or the output of Mem0's get_all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        super().add_arguments(parser)

    def importer(self, options: dict[str, Any]) -> MemoryImporter:
        return MemoryImporter(Source.at(options["file"], options["encoding"]))
