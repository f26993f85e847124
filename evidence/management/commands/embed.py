from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.core.management import CommandError
from rich.console import Console
from rich.progress import Progress

from evidence.models import SearchRow
from evidence.search.embedder import Embedder, serve
from evidence.search.embedding import adopt_model
from testgraph.kernel import commands
from testgraph.kernel.text import count_of
from testgraph.textindex.meaning.client import is_on
from testgraph.textindex.meaning.encoder import UnusableModel
from testgraph.textindex.meaning.large import index_large_spaces
from testgraph.textindex.meaning.model import load_model


class Command(commands.Command):
    help = "Fetch the embedding model, and embed all that waits. A running server does both by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--serve", action="store_true", help=SUPPRESS)  # how a server starts its embedder

    def handle(self, *args: Any, **options: Any) -> None:
        if options["serve"]:  # the server has upgraded the database
            serve()
        else:
            super().handle(*args, **options)

    def run(self, **options: Any) -> None:
        if not is_on():
            raise CommandError("EMBEDDING_MODEL is off.")
        try:
            count = self._embed_all()
        except UnusableModel as error:
            raise CommandError(str(error)) from None
        self.stdout.write(f"Embedded {count_of(count, 'row')}. Nothing is waiting.")

    def _embed_all(self) -> int:
        model = load_model()
        adopt_model(model.identity)
        embedder = Embedder(model)
        done = 0
        with Progress(console=Console(stderr=True), transient=True) as progress:
            task = progress.add_task("Embedding", total=SearchRow.objects.filter(urgency__gt=0).count())
            while count := embedder.embed_new() or embedder.embed_backlog():
                done += count
                progress.advance(task, count)
        index_large_spaces(len(model.centre))
        return done
