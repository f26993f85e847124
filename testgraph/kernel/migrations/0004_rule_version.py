from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("kernel", "0003_adopt_ledger_models"),
    ]

    operations = [
        migrations.AddField(
            model_name="deployment",
            name="rule_version",
            field=models.SmallIntegerField(default=0, help_text="The rule that the stored statuses follow"),
        ),
    ]
