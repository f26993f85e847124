from django.apps import AppConfig


class TaxonomyConfig(AppConfig):
    name = "taxonomy"

    def ready(self) -> None:
        from deliberation.claims import kinds
        from taxonomy.kinds import TYPE_EDGE, TYPE_MERGE

        kinds.register(TYPE_EDGE, TYPE_MERGE)
