import django.db.models.deletion
from django.db import migrations, models

import testgraph.kernel.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("kernel", "0001_initial"),
    ]

    operations = [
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
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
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
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Moderation",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("trust", "Trust"),
                            ("distrust", "Distrust"),
                            ("suspend", "Suspend"),
                            ("reinstate", "Reinstate"),
                            ("link_google", "Link Google"),
                            ("unlink_google", "Unlink Google"),
                            ("take_down", "Take Down"),
                            ("put_back", "Put Back"),
                            ("dismiss", "Dismiss"),
                            ("withdraw_all", "Withdraw All"),
                            ("restore_all", "Restore All"),
                            ("rename", "Rename"),
                        ],
                        max_length=20,
                    ),
                ),
                ("target_id", testgraph.kernel.ids.KeyField(db_index=True, max_length=32)),
                ("reason", models.TextField()),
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
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("target_id", testgraph.kernel.ids.KeyField(db_index=True, max_length=32)),
                ("reason", models.TextField()),
                ("handled", models.BooleanField(db_index=True, default=False)),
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
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
