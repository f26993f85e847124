from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("deliberation", "0002_reason_codes"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="claim",
            name="why",
        ),
        migrations.RemoveField(
            model_name="statuschange",
            name="why",
        ),
        migrations.AddField(
            model_name="statuschange",
            name="by_upgrade",
            field=models.BooleanField(default=False, help_text="A new version of the rule made this change"),
        ),
        migrations.AlterField(
            model_name="statuschange",
            name="holds",
            field=models.BooleanField(default=False, help_text="Search, traversal and name resolution use it"),
        ),
        migrations.AlterField(
            model_name="statuschange",
            name="leads",
            field=models.BooleanField(default=False, help_text="It is its question's headline answer"),
        ),
    ]
