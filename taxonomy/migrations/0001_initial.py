import django.db.models.deletion
import mptt.fields
from django.db import migrations, models

import testgraph.kernel.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("deliberation", "0001_initial"),
        ("kernel", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="StaleTree",
            fields=[
                ("space_id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="SubjectType",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("name", models.CharField(max_length=300)),
                ("canonical_id", testgraph.kernel.ids.KeyField(db_index=True, max_length=32)),
                (
                    "source_ref",
                    testgraph.kernel.ids.KeyField(
                        blank=True, help_text="A digest of its id in an imported taxonomy", max_length=32
                    ),
                ),
                ("description", models.TextField(blank=True)),
                ("sort_key", testgraph.kernel.ids.KeyField(max_length=400)),
                ("top", models.BooleanField(default=True, help_text="It has no parent, so it hangs under the root")),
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
                "verbose_name": "type",
            },
        ),
        migrations.CreateModel(
            name="TreeNode",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=300)),
                ("space_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("lft", models.PositiveIntegerField(editable=False)),
                ("rght", models.PositiveIntegerField(editable=False)),
                ("tree_id", models.PositiveIntegerField(db_index=True, editable=False)),
                ("level", models.PositiveIntegerField(editable=False)),
                (
                    "parent",
                    mptt.fields.TreeForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="children",
                        to="taxonomy.treenode",
                    ),
                ),
            ],
            options={
                "verbose_name": "type tree",
                "verbose_name_plural": "type tree",
            },
        ),
        migrations.CreateModel(
            name="TypeEdge",
            fields=[
                (
                    "claim",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="deliberation.claim",
                    ),
                ),
                (
                    "child",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parent_edges",
                        to="taxonomy.subjecttype",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="child_edges",
                        to="taxonomy.subjecttype",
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
            name="TypeName",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("number", models.IntegerField(default=0)),
                ("terms", models.TextField(blank=True)),
                ("text", models.CharField(max_length=300)),
                ("canonical", models.BooleanField(default=False)),
                ("key", testgraph.kernel.ids.KeyField(db_index=True, max_length=400)),
                ("description", models.TextField(blank=True)),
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
                        on_delete=django.db.models.deletion.PROTECT, related_name="names", to="taxonomy.subjecttype"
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
            name="FieldName",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("key", testgraph.kernel.ids.KeyField(max_length=400)),
                ("text", models.CharField(max_length=300)),
                ("field_key", testgraph.kernel.ids.KeyField(db_index=True, max_length=400)),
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
                "constraints": [models.UniqueConstraint(fields=("key", "space"), name="one_field_per_name")],
            },
        ),
        migrations.CreateModel(
            name="FieldVersion",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("key", testgraph.kernel.ids.KeyField(max_length=400)),
                ("name", models.CharField(max_length=300)),
                ("version", models.IntegerField()),
                ("schema", models.TextField()),
                ("many", models.BooleanField()),
                ("description", models.TextField(blank=True)),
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
                "verbose_name": "field",
                "constraints": [
                    models.UniqueConstraint(fields=("key", "space", "version"), name="one_schema_per_version")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="subjecttype",
            index=models.Index(condition=models.Q(("top", True)), fields=["sort_key", "id"], name="top_types"),
        ),
        migrations.AddConstraint(
            model_name="typename",
            constraint=models.UniqueConstraint(fields=("space", "number"), name="type_name_places"),
        ),
    ]
