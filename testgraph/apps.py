from django.apps import AppConfig


class WiringConfig(AppConfig):
    """An app only so that Django finds `serve` and `prune`."""

    name = "testgraph"
    label = "wiring"
