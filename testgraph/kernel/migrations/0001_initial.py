import django.db.models.deletion
from django.db import migrations, models

import testgraph.kernel.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Deployment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("identity", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Replay",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "connection_id", "key_digest", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("connection_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("key_digest", testgraph.kernel.ids.KeyField(max_length=32)),
                ("input_digest", testgraph.kernel.ids.KeyField(max_length=32)),
                ("space_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("reply", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "record_id", "connection_id", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("record_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("connection_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("account_id", testgraph.kernel.ids.KeyField(blank=True, max_length=32)),
                ("first_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Space",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("personal", "Personal"), ("team", "Team"), ("commons", "Commons")], max_length=10
                    ),
                ),
                ("name", models.CharField(max_length=300)),
                ("ledger_sequence", models.BigIntegerField(default=0)),
                ("ledger_hash", models.CharField(blank=True, max_length=64)),
                ("ledger_time", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("connection_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("at", models.DateTimeField()),
                ("operation", models.CharField(max_length=60)),
                ("outcome", models.CharField(max_length=40)),
                ("receipt_id", testgraph.kernel.ids.KeyField(blank=True, max_length=32)),
                ("shown", models.JSONField()),
            ],
            options={
                "indexes": [models.Index(fields=["connection_id", "at"], name="calls_by_connection")],
            },
        ),
        migrations.CreateModel(
            name="LedgerEntry",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("sequence", models.BigIntegerField()),
                ("at", models.DateTimeField()),
                ("operation", models.CharField(max_length=60)),
                ("previous_hash", models.CharField(blank=True, max_length=64)),
                ("commitments", models.JSONField()),
                ("hash", models.CharField(max_length=64)),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "ledger entries",
            },
        ),
        migrations.CreateModel(
            name="LedgerDetail",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="detail",
                        serialize=False,
                        to="kernel.ledgerentry",
                    ),
                ),
                ("connection_id", testgraph.kernel.ids.KeyField(blank=True, max_length=32)),
                ("source_model", models.CharField(blank=True, max_length=300)),
                ("seals", models.JSONField()),
            ],
            options={
                "indexes": [models.Index(fields=["connection_id", "entry"], name="ledger_by_connection")],
            },
        ),
        migrations.AddConstraint(
            model_name="ledgerentry",
            constraint=models.UniqueConstraint(fields=("space", "sequence"), name="one_entry_per_sequence"),
        ),
    ]
