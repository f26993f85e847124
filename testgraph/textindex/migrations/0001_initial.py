from django.db import migrations, models

import testgraph.kernel.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Postings",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "shelf_id", "term", "block", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("shelf_id", testgraph.kernel.ids.KeyField(max_length=40)),
                ("term", testgraph.kernel.ids.KeyField(max_length=64)),
                ("block", models.IntegerField()),
                ("packed", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Shelf",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=40, primary_key=True, serialize=False)),
                ("next_number", models.IntegerField(default=0)),
                (
                    "filed_below",
                    models.IntegerField(default=0, help_text="Rows from this number on are not in the postings yet"),
                ),
                ("unfiled_length", models.IntegerField(default=0)),
                ("rows", models.IntegerField(default=0)),
                ("total_length", models.BigIntegerField(default=0)),
            ],
        ),
    ]
