from argparse import ArgumentParser
from typing import Any

from accounts.keys import issue_login_link
from accounts.provisioning import account_for_operator
from testgraph.kernel import commands


class Command(commands.Command):
    help = "Print a one-time sign-in link, making the account if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", required=True, metavar="NAME")
        parser.add_argument("--moderator", action="store_true", help="also make the account a moderator of the commons")

    def run(self, **options: Any) -> None:
        account = account_for_operator(options["user"])
        if options["moderator"]:
            account.is_staff = True
            account.save(update_fields=["is_staff"])
        self.stdout.write(issue_login_link(account))
