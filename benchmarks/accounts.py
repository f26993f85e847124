"""Set-up for `shapes`, which runs it in the server's own shell and reads what it prints."""

import json
import time

from accounts.keys import issue_key
from accounts.models import Membership
from accounts.principals import for_import
from accounts.provisioning import create_account, create_connection, personal_space
from accounts.teams import create_team
from evidence.importers.options import Options
from evidence.importers.recognising import importer_for
from testgraph.kernel import backlog
from testgraph.kernel.importing.files import Source
from testgraph.kernel.importing.running import run_import
from testgraph.kernel.locks import write_transaction
from testgraph.kernel.models import Space
from testgraph.kernel.principal import COMMONS, COMMONS_ID, SpaceRef


def account(name):
    return create_account(name=name, username=name, trusted=True)


def key(owner, *spaces):
    connection = create_connection(owner, label="Benchmark", spaces=[*spaces, personal_space(owner)])
    return issue_key(owner, connection=connection)


def public_voices():
    commons = Space.objects.get(id=COMMONS_ID)
    print(json.dumps([(key(account(name), commons), f"{name}/benchmark") for name in ("openai", "anthropic")]))


def private_keys(count):
    with write_transaction():
        print(json.dumps([key(account(f"private{number}")) for number in range(count)]))


def in_teams(count):
    with write_transaction():
        member, teammate = account(f"member{count}"), account(f"teammate{count}")
        teams = [create_team(member, f"Team {number} of {count}") for number in range(count)]
        Membership.objects.bulk_create(Membership(account=teammate, space=team) for team in teams)
        print(json.dumps([key(member, *teams), key(teammate, *teams), [team.id for team in teams]]))


def work_off():
    started = time.perf_counter()
    backlog.work_off()
    print(time.perf_counter() - started)


def import_into(user, kind, path):
    """In the person's name, which the command does only for a personal space."""
    person = account(user)
    space = COMMONS if kind == "commons" else SpaceRef(personal_space(person).id, kind, kind)
    run_import(importer_for(Source.at(path), Options()), lambda: for_import("Rows", space, person), dry_run=False)
    print("null")
