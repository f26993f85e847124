from django.apps import AppConfig
from django.core import checks
from django.db import models


class KernelConfig(AppConfig):
    name = "testgraph.kernel"
    verbose_name = "Ledger"

    def ready(self) -> None:
        from testgraph.kernel.checks import RECORDS_TAG, check_records
        from testgraph.kernel.sql import Among, Within

        checks.register(check_records, RECORDS_TAG)
        for lookup in (Among, Within):
            models.Field.register_lookup(lookup)
            models.ForeignObject.register_lookup(lookup)
