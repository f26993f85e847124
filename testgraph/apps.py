from django.apps import AppConfig


class TestGraphConfig(AppConfig):
    name = "testgraph"
    verbose_name = "Moderation"
