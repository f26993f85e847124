from django.apps import AppConfig


class ModerationConfig(AppConfig):
    name = "moderation"
    label = "testgraph"  # its tables and its released migration are under this label
    verbose_name = "Moderation"
