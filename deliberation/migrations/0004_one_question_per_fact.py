"""All periods of a fact become one question. Until `upgrade` joins them, each later period gets a key of its own."""

from typing import Any

from django.db import migrations
from django.db.models import F


def part_the_periods(apps: Any, schema_editor: Any) -> None:
    apps.get_model("deliberation", "Question").objects.exclude(period="").update(key=F("id"))


class Migration(migrations.Migration):
    dependencies = [("deliberation", "0003_drop_worded_reasons")]

    operations = [migrations.RunPython(part_the_periods)]
