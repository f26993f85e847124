import django.db.models.deletion
from django.db import migrations, models

import testgraph.kernel.ids


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("kernel", "0002_commons"),
        ("testgraph", "0002_hand_over_ledger_models"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Erasure",
                    fields=[
                        ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                        ("created_at", models.DateTimeField()),
                        ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                        ("record_ids", models.JSONField()),
                        (
                            "author",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="+",
                                to="accounts.connection",
                            ),
                        ),
                        (
                            "space",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="+",
                                to="kernel.space",
                            ),
                        ),
                    ],
                    options={
                        "abstract": False,
                    },
                ),
                migrations.CreateModel(
                    name="ImportedEntry",
                    fields=[
                        ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                        ("original_id", testgraph.kernel.ids.KeyField(db_index=True, max_length=32)),
                        ("content", models.JSONField()),
                        (
                            "space",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.PROTECT,
                                related_name="+",
                                to="kernel.space",
                            ),
                        ),
                    ],
                    options={
                        "abstract": False,
                    },
                ),
            ]
        )
    ]
