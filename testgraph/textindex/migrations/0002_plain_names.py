from django.db import migrations, models

import testgraph.kernel.ids


class Migration(migrations.Migration):
    dependencies = [("textindex", "0001_initial")]

    operations = [
        migrations.RenameModel("Shelf", "SpaceIndex"),
        migrations.RenameField("SpaceIndex", "filed_below", "packed_below"),
        migrations.RenameField("SpaceIndex", "unfiled_length", "pending_length"),
        # RenameField cannot rename part of a composite primary key.
        migrations.RunSQL(
            "ALTER TABLE textindex_postings RENAME COLUMN shelf_id TO index_id",
            state_operations=[
                migrations.DeleteModel("Postings"),
                migrations.CreateModel(
                    name="Postings",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "index_id",
                                "term",
                                "block",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("index_id", testgraph.kernel.ids.KeyField(max_length=40)),
                        ("term", testgraph.kernel.ids.KeyField(max_length=64)),
                        ("block", models.IntegerField()),
                        ("packed", models.BinaryField()),
                    ],
                ),
            ],
        ),
    ]
