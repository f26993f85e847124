from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from accounts.management.base import ImportCommand
from taxonomy.importers.files import read_outline
from taxonomy.importers.outlines import TaxonomyImporter
from testgraph.kernel.importing.files import Source

PAIR = ("nodes.csv", "edges.csv")


class Command(ImportCommand):
    help = "Import types from `A > B > C` lines, CSV files of nodes and edges, or SKOS."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files", nargs="+", metavar="FILE", help="one file, two CSV files, or a folder with nodes.csv and edges.csv"
        )
        parser.add_argument("--language", default="en", help="which SKOS label is the name; the others become aliases")
        super().add_arguments(parser)

    def importer(self, options: dict[str, Any]) -> TaxonomyImporter:
        paths = taxonomy_paths(options["files"])
        outline = read_outline([Source.at(path, options["encoding"]) for path in paths], options["language"])
        return TaxonomyImporter(outline, paths[0].resolve().parent.name if paths[0].name in PAIR else paths[0].name)


def taxonomy_paths(files: list[str]) -> list[Path]:
    """`nodes.csv` and `edges.csv` side by side are one taxonomy, whichever of them is named."""
    first = Path(files[0])
    pair = [(first if first.is_dir() else first.parent) / name for name in PAIR]
    is_pair = len(files) == 1 and (first.is_dir() or (first.name in PAIR and all(path.exists() for path in pair)))
    return pair if is_pair else [Path(file) for file in files]
