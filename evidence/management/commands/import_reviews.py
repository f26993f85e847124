from argparse import ArgumentParser
from typing import Any

from accounts.management.base import ImportCommand
from evidence.importers.base import GraphImporter
from evidence.importers.reviews import COLUMNS, reviews_importer
from testgraph.kernel.importing.files import Source


class Command(ImportCommand):
    help = "Import a person's own reviews from CSV or JSON Lines, or a Goodreads export."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        for role in COLUMNS:
            parser.add_argument(f"--{role}-column", metavar="NAME", help=f"the column that holds the {role}")
        parser.add_argument("--date-order", choices=["dmy", "mdy"], default="", help="settles dates like 03/04/2024")
        parser.add_argument(
            "--origin",
            choices=["verbatim", "paraphrase"],
            default="verbatim",
            help="paraphrase if a model wrote the texts",
        )
        super().add_arguments(parser)

    def importer(self, options: dict[str, Any]) -> GraphImporter:
        columns = {role: name for role in COLUMNS if (name := options[f"{role}_column"])}
        source = Source.at(options["file"], options["encoding"])
        return reviews_importer(source, columns=columns, date_order=options["date_order"], origin=options["origin"])
