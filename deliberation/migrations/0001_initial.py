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
            name="Citation",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("holder_id", testgraph.kernel.ids.KeyField(db_index=True, max_length=32)),
                ("cited_id", testgraph.kernel.ids.KeyField(db_index=True, max_length=32)),
                ("quote", models.TextField(blank=True)),
                ("lost", models.BooleanField(default=False)),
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
            name="Claim",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("kind", models.CharField(max_length=20)),
                ("topic", testgraph.kernel.ids.KeyField(max_length=32)),
                ("predicate", testgraph.kernel.ids.KeyField(blank=True, max_length=400)),
                ("target", testgraph.kernel.ids.KeyField(max_length=32)),
                ("content", models.TextField(blank=True, help_text="JSON as text, which PostgreSQL cannot respell")),
                ("period", testgraph.kernel.ids.KeyField(blank=True, max_length=32)),
                ("voice", testgraph.kernel.ids.KeyField(max_length=32)),
                ("about", testgraph.kernel.ids.KeyField(max_length=32)),
                ("toward", testgraph.kernel.ids.KeyField(max_length=32)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("proposed", "proposed"),
                            ("agreed", "agreed"),
                            ("confirmed", "confirmed"),
                            ("verified", "verified"),
                            ("disputed", "disputed"),
                            ("outvoted", "outvoted"),
                            ("retired", "retired"),
                        ],
                        max_length=10,
                    ),
                ),
                ("why", models.TextField()),
                ("counted", models.BooleanField(default=True)),
                ("leads", models.BooleanField(default=False, help_text="It is its question's headline answer")),
                ("holds", models.BooleanField(default=False, help_text="Search, traversal and name resolution use it")),
                ("retired_as", models.CharField(blank=True, max_length=10)),
                ("successor_id", testgraph.kernel.ids.KeyField(blank=True, max_length=32)),
                ("resolution_id", testgraph.kernel.ids.KeyField(blank=True, max_length=32)),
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
            name="Deliberation",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("opened_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("rule_passed", "Rule Passed"),
                            ("dissent_withdrawn", "Dissent Withdrawn"),
                            ("ruled", "a person ruled"),
                            ("resolved", "the voices resolved it"),
                            ("no_longer_in_conflict", "No Longer In Conflict"),
                        ],
                        max_length=24,
                    ),
                ),
                (
                    "contradiction",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="deliberation.claim",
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
            name="Contribution",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("opening", "Opening"),
                            ("proposal", "Proposal"),
                            ("critique", "Critique"),
                            ("counterproposal", "Counterproposal"),
                            ("reconciliation", "Reconciliation"),
                            ("vote", "Vote"),
                            ("evidence_request", "Evidence Request"),
                        ],
                        max_length=20,
                    ),
                ),
                ("text", models.TextField()),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("accept_one", "accept one"),
                            ("same_meaning", "same meaning"),
                            ("keep_both", "keep both"),
                            ("changed_over_time", "changed over time"),
                            ("reject_all", "reject all"),
                            ("text", "text"),
                        ],
                        max_length=20,
                    ),
                ),
                ("accepted", models.JSONField(default=list)),
                ("vote", models.CharField(blank=True, max_length=10)),
                ("criteria", models.JSONField(default=dict)),
                ("addressed_to", models.CharField(blank=True, max_length=300)),
                ("voice", testgraph.kernel.ids.KeyField(max_length=32)),
                ("source_model", models.CharField(max_length=300)),
                ("family", models.CharField(max_length=60)),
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
                    "replies_to",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replies",
                        to="deliberation.contribution",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
                    ),
                ),
                (
                    "deliberation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="contributions",
                        to="deliberation.deliberation",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("kind", models.CharField(max_length=20)),
                (
                    "key",
                    testgraph.kernel.ids.KeyField(
                        help_text="The same for all periods of one question, and in every space", max_length=32
                    ),
                ),
                (
                    "period",
                    testgraph.kernel.ids.KeyField(
                        blank=True, help_text="When this period began; empty for the first", max_length=32
                    ),
                ),
                ("about", testgraph.kernel.ids.KeyField(max_length=32)),
                ("predicate", testgraph.kernel.ids.KeyField(blank=True, max_length=400)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("proposed", "proposed"),
                            ("agreed", "agreed"),
                            ("confirmed", "confirmed"),
                            ("verified", "verified"),
                            ("disputed", "disputed"),
                            ("outvoted", "outvoted"),
                            ("retired", "retired"),
                        ],
                        max_length=10,
                    ),
                ),
                ("answer_count", models.IntegerField(default=0)),
                ("challenged", models.BooleanField(default=False)),
                ("evidence_lost", models.BooleanField(default=False)),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="kernel.space"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="deliberation",
            name="question",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="deliberations",
                to="deliberation.question",
            ),
        ),
        migrations.AddField(
            model_name="claim",
            name="question",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="claims", to="deliberation.question"
            ),
        ),
        migrations.CreateModel(
            name="Resolution",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("accept_one", "accept one"),
                            ("same_meaning", "same meaning"),
                            ("keep_both", "keep both"),
                            ("changed_over_time", "changed over time"),
                            ("reject_all", "reject all"),
                            ("text", "text"),
                        ],
                        max_length=20,
                    ),
                ),
                ("accepted", models.JSONField(default=list)),
                ("rejected", models.JSONField(default=list)),
                ("text", models.TextField()),
                ("by_person", models.BooleanField()),
                ("overturns_id", testgraph.kernel.ids.KeyField(blank=True, max_length=32)),
                (
                    "spot_check_of",
                    testgraph.kernel.ids.KeyField(
                        blank=True, help_text="The confirmed claim that the server drew at random", max_length=32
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
                    "deliberation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="resolutions",
                        to="deliberation.deliberation",
                    ),
                ),
                (
                    "proposal",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="deliberation.contribution",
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
            name="Stance",
            fields=[
                ("id", testgraph.kernel.ids.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField()),
                ("receipt_id", testgraph.kernel.ids.KeyField(max_length=32)),
                ("voice", testgraph.kernel.ids.KeyField(max_length=32)),
                (
                    "position",
                    models.CharField(
                        choices=[("agree", "Agree"), ("disagree", "Disagree"), ("withdraw", "Withdraw")], max_length=10
                    ),
                ),
                ("source_model", models.CharField(max_length=300)),
                ("family", models.CharField(max_length=60)),
                ("confidence", models.FloatField(null=True)),
                ("reason", models.TextField(blank=True)),
                ("blind", models.BooleanField()),
                ("live", models.BooleanField(default=True)),
                (
                    "grounded",
                    models.BooleanField(default=True, help_text="False once all the evidence that it cites is deleted"),
                ),
                (
                    "muted",
                    models.BooleanField(
                        default=False, help_text="Set aside with all else that its connection asserted"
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
                    "claim",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="stances",
                        to="deliberation.claim",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="stances", to="deliberation.question"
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
            name="StatusChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("proposed", "proposed"),
                            ("agreed", "agreed"),
                            ("confirmed", "confirmed"),
                            ("verified", "verified"),
                            ("disputed", "disputed"),
                            ("outvoted", "outvoted"),
                            ("retired", "retired"),
                        ],
                        max_length=10,
                    ),
                ),
                ("leads", models.BooleanField()),
                ("holds", models.BooleanField()),
                ("retired_as", models.CharField(blank=True, max_length=10)),
                ("why", models.TextField()),
                (
                    "claim",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="changes", to="deliberation.claim"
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
        migrations.AddIndex(
            model_name="question",
            index=models.Index(fields=["about"], name="questions_by_topic"),
        ),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(fields=["space", "status", "kind", "id"], name="questions_by_status"),
        ),
        migrations.AddIndex(
            model_name="question",
            index=models.Index(
                condition=models.Q(("evidence_lost", True)), fields=["space"], name="questions_without_evidence"
            ),
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(fields=("key", "space", "period"), name="one_question_per_period"),
        ),
        migrations.AddConstraint(
            model_name="deliberation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)), fields=("question",), name="one_open_per_question"
            ),
        ),
        migrations.AddConstraint(
            model_name="deliberation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)),
                fields=("space", "contradiction"),
                name="one_open_per_contradiction",
            ),
        ),
        migrations.AddIndex(
            model_name="claim",
            index=models.Index(fields=["about", "kind"], name="claims_by_topic"),
        ),
        migrations.AddIndex(
            model_name="claim",
            index=models.Index(fields=["toward", "kind"], name="claims_by_target"),
        ),
        migrations.AddIndex(
            model_name="claim",
            index=models.Index(
                condition=models.Q(("predicate", "contradicts")), fields=["space", "predicate"], name="contradictions"
            ),
        ),
        migrations.AddConstraint(
            model_name="stance",
            constraint=models.UniqueConstraint(
                condition=models.Q(("live", True)), fields=("question", "voice"), name="one_live_stance"
            ),
        ),
    ]
