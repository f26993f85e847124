import django.db.models.deletion
from django.db import migrations, models

import testgraph.kernel.ids


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_may_relay"),
        ("evidence", "0002_subject_rows"),
        ("kernel", "0004_rule_version"),
    ]

    operations = [
        migrations.CreateModel(
            name="NameWithdrawal",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("target_id", testgraph.kernel.ids.KeyField(db_index=True, max_length=32)),
                ("relay_id", testgraph.kernel.ids.KeyField(blank=True, db_index=True, max_length=32)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="identifier",
            name="withdrawn",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="revision",
            name="date",
            field=testgraph.kernel.ids.MomentField(
                blank=True,
                help_text="`experienced_at` as it was given, where that says more: a year, or a time zone",
                max_length=48,
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="moves_claims",
            field=models.BooleanField(default=False, help_text="The claims made before it left the old subject"),
        ),
        migrations.AddField(
            model_name="revision",
            name="relay_id",
            field=testgraph.kernel.ids.KeyField(
                blank=True, help_text="The person's words that it was made on", max_length=32
            ),
        ),
        migrations.AddField(
            model_name="searchrow",
            name="first_day",
            field=testgraph.kernel.ids.KeyField(
                blank=True, help_text="The days that it covers, where the person was", max_length=10
            ),
        ),
        migrations.AddField(
            model_name="searchrow",
            name="last_day",
            field=testgraph.kernel.ids.KeyField(blank=True, max_length=10),
        ),
        migrations.AddField(
            model_name="searchrow",
            name="rater",
            field=testgraph.kernel.ids.KeyField(
                blank=True,
                help_text="Whose rating it is. Empty if unrated, or if from a data set of many people",
                max_length=32,
            ),
        ),
        migrations.AddField(
            model_name="subjectname",
            name="withdrawn",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(condition=models.Q(("relay_id__gt", "")), fields=["relay_id"], name="relayed_revisions"),
        ),
        migrations.AddIndex(
            model_name="searchrow",
            index=models.Index(
                condition=models.Q(("rater__gt", "")), fields=["subject_id", "rater", "dated"], name="search_by_rater"
            ),
        ),
        migrations.AddField(
            model_name="namewithdrawal",
            name="author",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.connection"
            ),
        ),
        migrations.AddField(
            model_name="namewithdrawal",
            name="space",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
            ),
        ),
    ]
