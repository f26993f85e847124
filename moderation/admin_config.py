from django.contrib.admin import apps


class ConsoleConfig(apps.AdminConfig):
    default_site = "moderation.admin_site.Console"
