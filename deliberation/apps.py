from django.apps import AppConfig


class DeliberationConfig(AppConfig):
    name = "deliberation"

    def ready(self) -> None:
        from deliberation.claims.due import settle_due
        from testgraph.kernel.executor import BEFORE_EACH_CALL

        BEFORE_EACH_CALL.append(settle_due)
