from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from accounts.management.base import add_space_arguments, existing_space
from accounts.models import Account
from portability.downloads import FORMS, export
from testgraph.kernel import commands


class Command(commands.Command):
    help = "Write a space to a file: whole as JSON Lines, or as CSV, GraphML, SKOS or PROV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")
        parser.add_argument("--format", choices=list(FORMS), help="default: by the file's ending, else jsonl")
        add_space_arguments(parser)

    def run(self, **options: Any) -> None:
        account = Account.objects.filter(username__iexact=(options["user"] or "").strip()).first()
        if options["user"] and account is None:
            raise CommandError("There is no account of that name.")
        if (space := existing_space(account, options["space"])) is None:
            raise CommandError("Say which space: --user NAME for a person's own, or --space with a team or commons.")
        path = Path(options["file"])
        by_suffix = (name for name, form in FORMS.items() if path.name.lower().endswith(form.suffix))
        with commands.replacing(path) as draft, draft.open("wb") as file:
            export(space, options["format"] or next(by_suffix, "jsonl"), account, file)
        self.stdout.write(f"Wrote {space.name} to {path} ({path.stat().st_size:,} bytes).")
