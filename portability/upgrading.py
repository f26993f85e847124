"""Bringing stored statuses and indexes up to today's rule and analyser. It runs after the migrations."""

from deliberation import rule
from portability.verify.rebuilding import rebuild_space
from testgraph.kernel.models import Deployment, Space
from testgraph.textindex import analyser
from testgraph.textindex.models import IndexVersion
from testgraph.textindex.queries import index_version


def rule_has_changed() -> bool:
    return Deployment.objects.get().rule_version != rule.VERSION


def analyser_has_changed() -> bool:
    return index_version(IndexVersion.ANALYSER) != str(analyser.VERSION)


def is_due() -> bool:
    return rule_has_changed() or analyser_has_changed()


def upgrade() -> None:
    """The versions are stored last, so an upgrade that is interrupted runs again."""
    indexes = analyser_has_changed()
    for space in Space.objects.exclude(ledger_sequence=0).order_by("id"):  # the commons first: others rest on it
        rebuild_space(space, indexes=indexes)
    Deployment.objects.update(rule_version=rule.VERSION)
    IndexVersion.objects.update_or_create(name=IndexVersion.ANALYSER, defaults={"value": str(analyser.VERSION)})
