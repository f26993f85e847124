from django.apps import AppConfig
from django.db import models


class KernelConfig(AppConfig):
    name = "testgraph.kernel"
    verbose_name = "Ledger"

    def ready(self) -> None:
        from testgraph.kernel.sql import Among, Within

        for lookup in (Among, Within):
            models.Field.register_lookup(lookup)
            models.ForeignObject.register_lookup(lookup)
