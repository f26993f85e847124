from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from accounts.management.base import ImportCommand
from evidence.importers import uci
from testgraph.kernel.importing.files import Source


class Command(ImportCommand):
    help = "Import the UCI recipe reviews, by default into the commons."
    default_space = "commons"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", help="the zip or its CSV; without it, the zip is downloaded from UCI")
        parser.add_argument("--representative-reviews", type=int, metavar="N", help="only N, spread over the recipes")
        parser.add_argument(
            "--write-bundle", metavar="FILE", help="save the cleaned reviews as JSON instead of loading"
        )
        parser.add_argument("--load", action="store_true", help="load them, with --write-bundle too")
        parser.add_argument("--load-bundle", metavar="FILE", help="load a saved bundle")
        parser.add_argument("--date-order", choices=["dmy", "mdy"], default="")
        super().add_arguments(parser)

    def importer(self, options: dict[str, Any]) -> uci.UciImporter | None:
        count, bundle = options["representative_reviews"], options["load_bundle"]
        if count is not None and count < 1:
            raise CommandError("--representative-reviews must be at least 1.")
        if bundle and options["file"]:
            raise CommandError("Give either FILE or --load-bundle.")
        path = bundle or options["file"]
        source = Source.at(path, options["encoding"]) if path else uci.download()
        if not (bundle or count or options["write_bundle"]):
            return uci.UciImporter(lambda: uci.rows_of(source, options["date_order"]))

        rows = uci.read_bundle(source) if bundle else list(uci.rows_of(source, options["date_order"]))
        rows = uci.representative(rows, count) if count else rows
        if options["write_bundle"] and not options["dry_run"]:
            written = uci.write_bundle(rows, Path(options["write_bundle"]))
            self.stdout.write(f"Wrote {written} reviews to {options['write_bundle']}.")
            if not (options["load"] or bundle):
                return None
        return uci.UciImporter(lambda: rows)
