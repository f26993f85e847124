import os
import random
import subprocess
import sys
import time
from argparse import ArgumentParser
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management import CommandError

from accounts.keys import issue_key
from accounts.principals import for_import, for_key
from accounts.provisioning import account_for_operator, create_connection, personal_space
from taxonomy.graph import Lineage
from taxonomy.importers.files import Outline, read_outline
from taxonomy.importers.outlines import TaxonomyImporter
from taxonomy.kinds import IS_A
from taxonomy.management.commands.import_taxonomy import taxonomy_paths
from taxonomy.models import SubjectType
from taxonomy.operations import browsing
from testgraph.kernel import commands
from testgraph.kernel.executor import execute
from testgraph.kernel.importing.files import Source
from testgraph.kernel.importing.running import run_import
from testgraph.kernel.operation import Operation
from testgraph.kernel.principal import Principal, SpaceRef
from testgraph.kernel.text import compact_json

WALKS = 20
SCRATCH = "TESTGRAPH_SCRATCH"


@dataclass
class Meter:
    principal: Principal
    calls: int = 0
    nodes: int = 0
    bytes: int = 0
    seconds: float = 0

    def call(self, operation: Operation, **arguments: Any) -> dict[str, Any]:
        started = time.perf_counter()
        reply = execute(operation, self.principal, arguments)
        self.seconds += time.perf_counter() - started
        self.calls, self.nodes = self.calls + 1, self.nodes + len(reply["items"])
        self.bytes += len(compact_json(reply).encode())
        return reply

    def read(self, operation: Operation, until: str = "", **arguments: Any) -> list[dict[str, Any]]:
        """Page after page, until that id is seen."""
        items: list[dict[str, Any]] = []
        cursor = None
        while True:
            page = self.call(operation, cursor=cursor, **arguments)
            items += page["items"]
            if not (cursor := page["next_cursor"]) or any(item["id"] == until for item in page["items"]):
                return items

    def line(self, name: str, runs: int = 1) -> str:
        figures = (self.calls / runs, self.nodes / runs, self.bytes / runs, self.seconds * 1000 / runs)
        return f"{name:<14}{figures[0]:>8.1f}{figures[1]:>10,.0f}{figures[2]:>12,.0f}{figures[3]:>10,.0f}"


class Command(commands.Command):
    help = "Compare a scripted walk down the vocabulary with reading its full index, on a scratch SQLite database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", metavar="FILE", help="a real taxonomy, as import_taxonomy takes it")
        parser.add_argument("--nodes", type=int, default=10_000)
        parser.add_argument("--branching-factor", type=int, default=10)

    def handle(self, *args: Any, **options: Any) -> None:
        if not (2 <= options["branching_factor"] < options["nodes"] <= 1_000_000):
            raise CommandError("--branching-factor must be at least 2, and --nodes above it and at most 1,000,000.")
        if os.environ.get(SCRATCH):
            return super().handle(*args, **options)
        with TemporaryDirectory() as home:  # the settings come from the environment, so start again in a scratch one
            sizes = [f"--nodes={options['nodes']}", f"--branching-factor={options['branching_factor']}"]
            command = [sys.executable, sys.argv[0], "benchmark_vocabulary_traversal", *options["files"], *sizes]
            sys.exit(
                subprocess.call(command, env=os.environ | {SCRATCH: "1", "TESTGRAPH_HOME": home, "DATABASE_URL": ""})
            )

    def run(self, **options: Any) -> None:
        files = [Source.at(path) for path in taxonomy_paths(options["files"])] if options["files"] else []
        outline = read_outline(files, "en") if files else _even_tree(options["nodes"], options["branching_factor"])
        account = account_for_operator("benchmark")
        home = SpaceRef(personal_space(account).id, "personal", "personal")
        run_import(
            TaxonomyImporter(outline, "benchmark"), lambda: for_import("benchmark", home, account), dry_run=False
        )
        reader = for_key(issue_key(account, connection=create_connection(account, label="benchmark")))
        index, walks = Meter(reader), Meter(reader)
        leaves = [item["id"] for item in index.read(browsing.vocabulary_index, limit=1_000) if not item["child_count"]]
        for leaf in random.Random(0).choices(leaves, k=WALKS):
            _walk(walks, Lineage([leaf]).primary_path(leaf))
        self.stdout.write(
            f"{SubjectType.objects.count():,} types\n{'':<14}{'calls':>8}{'nodes':>10}{'bytes':>12}{'ms':>10}\n"
            f"{index.line('full index')}\n{walks.line('walk', WALKS)}\n"
            f"A walk reads {walks.bytes / WALKS / index.bytes:.2%} of the index's bytes (the mean of {WALKS} walks).\n"
            "The walk is scripted: it knows the way to a random leaf and takes one wrong turn. No model chooses."
        )


def _walk(meter: Meter, path: list[str]) -> None:
    has_erred = False
    for parent, step in zip([".", *path], path, strict=False):
        level = meter.read(browsing.list_child_subject_types, until=step, parent=parent)
        wrong = next((item["id"] for item in level if item["id"] != step and item["child_count"]), None)
        if wrong and not has_erred:
            meter.call(browsing.list_child_subject_types, parent=wrong)
            has_erred = True


def _even_tree(nodes: int, branching: int) -> Outline:
    outline = Outline()
    for number in range(nodes):
        node = outline.add(number, str(number), f"category {number}")
        if number >= branching:
            node.links.append((IS_A, outline.nodes[str(number // branching - 1)], number))
    return outline
