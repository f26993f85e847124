import django.db.models.deletion
from django.db import migrations, models

import testgraph.kernel.ids


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_may_relay"),
        ("deliberation", "0004_one_question_per_fact"),
        ("kernel", "0004_rule_version"),
    ]

    operations = [
        migrations.CreateModel(
            name="Relay",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("text", models.TextField()),
                ("undone", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name": "relayed request",
            },
        ),
        migrations.RemoveConstraint(
            model_name="question",
            name="one_question_per_period",
        ),
        migrations.RemoveConstraint(
            model_name="stance",
            name="one_live_stance",
        ),
        migrations.RemoveIndex(
            model_name="claim",
            name="contradictions",
        ),
        migrations.RemoveField(
            model_name="question",
            name="period",
        ),
        migrations.AddField(
            model_name="citation",
            name="is_source",
            field=models.BooleanField(default=False, help_text="The stance was saved with this experience"),
        ),
        migrations.AddField(
            model_name="claim",
            name="date",
            field=testgraph.kernel.ids.MomentField(
                blank=True, help_text="The time for which it was last said to hold", max_length=48
            ),
        ),
        migrations.AddField(
            model_name="claim",
            name="ended_by",
            field=testgraph.kernel.ids.KeyField(blank=True, help_text="The stance that ends it", max_length=32),
        ),
        migrations.AddField(
            model_name="claim",
            name="group_id",
            field=testgraph.kernel.ids.KeyField(
                blank=True, help_text="The claim that leads it and its rivals", max_length=32
            ),
        ),
        migrations.AddField(
            model_name="claim",
            name="start_unknown",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="claim",
            name="term",
            field=testgraph.kernel.ids.KeyField(blank=True, max_length=400),
        ),
        migrations.AddField(
            model_name="claim",
            name="valid_from",
            field=testgraph.kernel.ids.MomentField(blank=True, max_length=48),
        ),
        migrations.AddField(
            model_name="claim",
            name="valid_until",
            field=testgraph.kernel.ids.MomentField(blank=True, max_length=48),
        ),
        migrations.AddField(
            model_name="question",
            name="due_at",
            field=models.DateTimeField(help_text="When time alone will change its statuses", null=True),
        ),
        migrations.AddField(
            model_name="resolution",
            name="future_ends",
            field=models.JSONField(default=list, help_text="The stances by which an accepted value was due to end"),
        ),
        migrations.AddField(
            model_name="stance",
            name="backed",
            field=models.BooleanField(default=False, help_text="It cites evidence that stands"),
        ),
        migrations.AddField(
            model_name="stance",
            name="challenges",
            field=models.BooleanField(default=False, help_text="It would undo a ruling, so it waits for the person"),
        ),
        migrations.AddField(
            model_name="stance",
            name="earlier",
            field=models.CharField(
                blank=True,
                choices=[("still_holds", "still_holds"), ("ended", "ended"), ("wrong", "wrong")],
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="stance",
            name="observed_at",
            field=testgraph.kernel.ids.MomentField(
                blank=True, help_text="The date of the experience that it was said with", max_length=48
            ),
        ),
        migrations.AddField(
            model_name="stance",
            name="per_value",
            field=models.BooleanField(default=False, help_text="Its voice may have other live stances on the question"),
        ),
        migrations.AddField(
            model_name="stance",
            name="relay_id",
            field=testgraph.kernel.ids.KeyField(
                blank=True, help_text="The person's words that it carries", max_length=32
            ),
        ),
        migrations.AddField(
            model_name="stance",
            name="replaces_id",
            field=testgraph.kernel.ids.KeyField(
                blank=True, help_text="The voice's statement that this one corrects", max_length=32
            ),
        ),
        migrations.AddField(
            model_name="stance",
            name="role",
            field=models.CharField(
                blank=True,
                choices=[
                    ("statement", "Statement"),
                    ("review", "a review, which has no dates of its own"),
                    ("resolved", "a statement that a deliberation's resolution made"),
                    ("ruled", "a statement that a person's ruling made"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="stance",
            name="undone",
            field=models.BooleanField(default=False, help_text="The person undid the words that it relayed"),
        ),
        migrations.AddField(
            model_name="stance",
            name="valid_from",
            field=testgraph.kernel.ids.MomentField(blank=True, max_length=48),
        ),
        migrations.AddField(
            model_name="stance",
            name="valid_until",
            field=testgraph.kernel.ids.MomentField(blank=True, max_length=48),
        ),
        migrations.AlterField(
            model_name="claim",
            name="period",
            field=testgraph.kernel.ids.KeyField(
                blank=True,
                help_text="Only in facts of the first release: when this value's period began",
                max_length=32,
            ),
        ),
        migrations.AlterField(
            model_name="claim",
            name="status",
            field=models.CharField(
                choices=[
                    ("proposed", "proposed"),
                    ("agreed", "agreed"),
                    ("confirmed", "confirmed"),
                    ("verified", "verified"),
                    ("disputed", "disputed"),
                    ("upcoming", "upcoming"),
                    ("outvoted", "outvoted"),
                    ("retired", "retired"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="question",
            name="key",
            field=testgraph.kernel.ids.KeyField(help_text="The same in every space", max_length=32),
        ),
        migrations.AlterField(
            model_name="question",
            name="status",
            field=models.CharField(
                choices=[
                    ("proposed", "proposed"),
                    ("agreed", "agreed"),
                    ("confirmed", "confirmed"),
                    ("verified", "verified"),
                    ("disputed", "disputed"),
                    ("upcoming", "upcoming"),
                    ("outvoted", "outvoted"),
                    ("retired", "retired"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="stance",
            name="grounded",
            field=models.BooleanField(
                default=True, help_text="False once all the evidence that it rests on is deleted"
            ),
        ),
        migrations.AlterField(
            model_name="statuschange",
            name="status",
            field=models.CharField(
                choices=[
                    ("proposed", "proposed"),
                    ("agreed", "agreed"),
                    ("confirmed", "confirmed"),
                    ("verified", "verified"),
                    ("disputed", "disputed"),
                    ("upcoming", "upcoming"),
                    ("outvoted", "outvoted"),
                    ("retired", "retired"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="claim",
            index=models.Index(
                condition=models.Q(("term", "contradicts")), fields=["space", "term"], name="contradictions"
            ),
        ),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["space", "due_at"], name="questions_due"
            ),
        ),
        migrations.AddIndex(
            model_name="stance",
            index=models.Index(condition=models.Q(("relay_id__gt", "")), fields=["relay_id"], name="relayed_stances"),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(fields=("key", "space"), name="one_question_per_key"),
        ),
        migrations.AddConstraint(
            model_name="stance",
            constraint=models.UniqueConstraint(
                condition=models.Q(("live", True), ("per_value", False)),
                fields=("question", "voice"),
                name="one_live_stance",
            ),
        ),
        migrations.AddField(
            model_name="relay",
            name="author",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.connection"
            ),
        ),
        migrations.AddField(
            model_name="relay",
            name="space",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
            ),
        ),
        migrations.AddIndex(
            model_name="relay",
            index=models.Index(fields=["space", "id"], name="relays_by_space"),
        ),
    ]
