from django.apps import AppConfig


class TextIndexConfig(AppConfig):
    name = "testgraph.textindex"
