from django.db import migrations, models

import testgraph.kernel.ids


class Migration(migrations.Migration):
    dependencies = [("evidence", "0001_initial")]

    operations = [
        migrations.RemoveIndex("searchrow", "search_by_subject"),
        migrations.RenameField("searchrow", "is_card", "is_subject"),
        migrations.AddIndex("searchrow", models.Index(fields=["subject_id", "is_subject"], name="search_by_subject")),
        migrations.AlterField(
            "searchrow",
            "id",
            testgraph.kernel.ids.KeyField(
                help_text="The experience's id, or a digest for a subject row",
                max_length=32,
                primary_key=True,
                serialize=False,
            ),
        ),
        migrations.AlterField(
            "searchrow",
            "listed",
            models.BooleanField(
                help_text="Shown without a query too. A subject row is not if the subject has experiences"
            ),
        ),
    ]
