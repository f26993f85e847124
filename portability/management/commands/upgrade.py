from typing import Any

from django.core.management import BaseCommand

from deliberation import rule
from deliberation.models import Claim
from evidence.models import SearchRow
from portability import upgrading


class Command(BaseCommand):
    help = "Settle and index again if the rule or the analyser has changed. The other commands do this by themselves."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        if not upgrading.is_due():
            return
        if upgrading.analyser_has_changed() and SearchRow.objects.exists():
            self.stderr.write("Indexing the stored texts again ...", str)
        if upgrading.rule_has_changed() and Claim.objects.exists():
            self.stderr.write(f"Settling the stored claims under version {rule.VERSION} of the rule ...", str)
        upgrading.upgrade()
