from django.apps import AppConfig


class DeliberationConfig(AppConfig):
    name = "deliberation"

    def ready(self) -> None:
        from deliberation.claims.due import settle_due
        from deliberation.queries import HAS_A_DUE_QUESTION
        from testgraph.kernel.freshness import CHANGED_BY_TIME

        CHANGED_BY_TIME[HAS_A_DUE_QUESTION] = settle_due
