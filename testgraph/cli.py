"""The `testgraph` command, which `./run` and `manage.py` also call."""

import io
import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from testgraph.environment import forget_inherited_settings


def main() -> None:
    if sys.platform == "win32":
        sys.exit("TestGraph does not run on Windows itself. Use WSL or Docker.")
    if sys.argv[1:2] == ["mcp"]:
        forget_inherited_settings()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "testgraph.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a summary quotes people's words, whatever the locale can show
        sys.stdout.reconfigure(errors="backslashreplace")
    os.umask(0o077)  # the database, backups and exports are private
    try:
        __import__(os.environ["DJANGO_SETTINGS_MODULE"])
    except (ImproperlyConfigured, OSError, ValueError) as error:
        sys.exit(f"The settings cannot be used: {error}")
    execute_from_command_line(["testgraph", *sys.argv[1:]])
