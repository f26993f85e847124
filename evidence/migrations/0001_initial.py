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
            name="Experience",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("source", models.CharField(blank=True, max_length=600)),
                ("source_ref", models.CharField(blank=True, help_text="Its row in the source", max_length=300)),
                ("source_model", models.CharField(max_length=300)),
                ("deleted", models.BooleanField(default=False)),
                (
                    "fingerprint",
                    testgraph.kernel.ids.KeyField(
                        db_index=True, help_text="Tells a repeat from a new experience", max_length=32
                    ),
                ),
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
        ),
        migrations.CreateModel(
            name="Assessment",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("revision_number", models.IntegerField()),
                ("text", models.TextField()),
                ("data", models.TextField(blank=True, help_text="JSON")),
                ("confidence", models.FloatField(null=True)),
                ("source_model", models.CharField(max_length=300)),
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
                (
                    "experience",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assessments",
                        to="evidence.experience",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("number", models.IntegerField()),
                ("text", models.TextField()),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("verbatim", "Verbatim"),
                            ("paraphrase", "Paraphrase"),
                            ("observation", "Observation"),
                        ],
                        max_length=12,
                    ),
                ),
                ("rating", models.FloatField(null=True)),
                ("experienced_at", models.DateTimeField(null=True)),
                ("deleted", models.BooleanField(default=False)),
                (
                    "taken_down",
                    models.BooleanField(
                        default=False, help_text="Deleted by a moderator, so its author cannot restore it"
                    ),
                ),
                ("reason", models.TextField(blank=True)),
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
                    "experience",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="revisions",
                        to="evidence.experience",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="experience",
            name="current",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="evidence.revision"
            ),
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("to_space_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("copy_id", testgraph.kernel.ids.KeyField(blank=True, db_index=True, max_length=32)),
                ("ended", models.BooleanField(default=False, help_text="Declined or taken back")),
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
                    "experience",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="shares", to="evidence.experience"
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
            name="Subject",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("name", models.CharField(max_length=300)),
                ("canonical_id", testgraph.kernel.ids.KeyField(db_index=True, max_length=32)),
                ("context", models.CharField(blank=True, max_length=300)),
                ("context_key", testgraph.kernel.ids.KeyField(blank=True, db_index=True, max_length=400)),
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
        migrations.AddField(
            model_name="revision",
            name="subject",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="evidence.subject"
            ),
        ),
        migrations.CreateModel(
            name="Identifier",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("scheme", testgraph.kernel.ids.KeyField(max_length=400)),
                ("value", models.CharField(max_length=300)),
                ("key", testgraph.kernel.ids.KeyField(db_index=True, max_length=32)),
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
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="identifiers", to="evidence.subject"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="experience",
            name="subject",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="experiences",
                to="evidence.subject",
            ),
        ),
        migrations.CreateModel(
            name="SubjectName",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("number", models.IntegerField(default=0)),
                ("terms", models.TextField(blank=True)),
                ("text", models.CharField(max_length=300)),
                ("canonical", models.BooleanField(default=False)),
                ("key", testgraph.kernel.ids.KeyField(db_index=True, max_length=400)),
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
                    "named",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="names", to="evidence.subject"
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SearchRow",
            fields=[
                ("number", models.IntegerField(default=0)),
                ("terms", models.TextField(blank=True)),
                (
                    "id",
                    testgraph.kernel.ids.KeyField(
                        help_text="The experience's id, or a digest for a card",
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("subject_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("is_card", models.BooleanField()),
                (
                    "listed",
                    models.BooleanField(
                        help_text="Shown without a query too; a card is not where experiences speak for it"
                    ),
                ),
                ("account_id", testgraph.kernel.ids.KeyField(blank=True, max_length=32)),
                ("rating", models.FloatField(help_text="0 when unrated")),
                ("dated", models.DateTimeField()),
                ("saved", models.DateTimeField()),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["subject_id", "is_card"], name="search_by_subject"),
                    models.Index(fields=["space", "dated", "id"], name="search_by_date"),
                    models.Index(fields=["space", "saved", "id"], name="search_by_saving"),
                    models.Index(fields=["space", "rating", "dated", "id"], name="search_by_rating"),
                ],
                "constraints": [models.UniqueConstraint(fields=("space", "number"), name="search_row_places")],
            },
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("experience", "number"), name="one_revision_per_number"),
        ),
        migrations.AddIndex(
            model_name="experience",
            index=models.Index(fields=["subject", "id"], name="experiences_by_subject"),
        ),
        migrations.AddConstraint(
            model_name="subjectname",
            constraint=models.UniqueConstraint(fields=("space", "number"), name="subject_name_places"),
        ),
    ]
