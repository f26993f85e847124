from argparse import ArgumentParser
from typing import Any

from accounts.management.base import ImportCommand
from evidence.importers.memory import MemoryImporter
from testgraph.kernel.importing.files import Source


class Command(ImportCommand):
    help = "Import the MCP memory server's file, or the output of Mem0's get_all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        super().add_arguments(parser)

    def importer(self, options: dict[str, Any]) -> MemoryImporter:
        return MemoryImporter(Source.at(options["file"], options["encoding"]))
