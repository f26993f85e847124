from typing import Any

from testgraph.housekeeping import prune
from testgraph.kernel import commands


class Command(commands.Command):
    help = "Delete old call log rows, expired tokens and unused registrations now. A running server does so hourly."

    def run(self, **options: Any) -> None:
        for name, count in prune().items():
            self.stdout.write(f"{name}: {count:,} deleted")
