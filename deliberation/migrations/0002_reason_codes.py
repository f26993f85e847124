"""A status keeps a reason code, its figures and the rule's version, in place of a sentence."""

from typing import Any

from django.db import migrations, models

from deliberation.release_1 import read_reason


def code_the_reasons(apps: Any, schema_editor: Any) -> None:
    for name in ("Claim", "StatusChange"):
        rows = apps.get_model("deliberation", name).objects
        for why in list(rows.values_list("why", flat=True).distinct()):
            rows.filter(why=why).update(**read_reason(why))


class Migration(migrations.Migration):
    dependencies = [("deliberation", "0001_initial")]

    operations = [
        *(
            migrations.AddField(model, name, field.clone(), preserve_default=name != "reason")
            for model in ("claim", "statuschange")
            for name, field in (
                ("reason", models.CharField(default="", max_length=20)),
                ("figures", models.TextField(blank=True, help_text="The numbers behind the reason, as JSON")),
                ("rule_version", models.SmallIntegerField(default=1)),
            )
        ),
        migrations.RunPython(code_the_reasons),
    ]
