"""Bringing stored statuses under today's rule. Migrations change the tables; this runs after them."""

from deliberation import rule
from portability.verify.rebuilding import rebuild_space
from testgraph.kernel.models import Deployment, Space


def is_due() -> bool:
    return Deployment.objects.get().rule_version != rule.VERSION


def upgrade() -> None:
    """The version is stored last, so an upgrade that is interrupted runs again."""
    for space in Space.objects.exclude(ledger_sequence=0).order_by("id"):  # the commons first: others rest on it
        rebuild_space(space, indexes=False)
    Deployment.objects.update(rule_version=rule.VERSION)
