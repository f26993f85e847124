from typing import Any

from django.core.management import BaseCommand

from deliberation import rule
from deliberation.models import Claim
from portability import upgrading


class Command(BaseCommand):
    help = "Settle all claims again if the rule has changed. The other commands do this by themselves."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        if not upgrading.is_due():
            return
        if Claim.objects.exists():
            self.stderr.write(f"Settling the stored claims under version {rule.VERSION} of the rule ...", str)
        upgrading.upgrade()
