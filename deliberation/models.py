from django.db import models
from django.db.models import Q

from deliberation import reasons
from deliberation.rule import Outcome, Status
from testgraph.kernel.ids import KeyField
from testgraph.kernel.models import ERASED_TEXT, InSpace, Record
from testgraph.kernel.records import Declaration, Derived, Stage

STATUSES = [(status.value, status.value) for status in Status]
OUTCOMES = [(outcome.value, outcome.value.replace("_", " ")) for outcome in Outcome]
ERASED_KIND = "erased"


class Question(InSpace):
    """Where rival claims meet. It is derived: a merge moves claims from one question to another."""

    id = KeyField(primary_key=True)
    kind = models.CharField(max_length=20)
    key = KeyField(help_text="The same for all periods of one question, and in every space")
    period = KeyField(blank=True, help_text="When this period began; empty for the first")
    about = KeyField()
    predicate = KeyField(max_length=400, blank=True)
    status = models.CharField(max_length=10, choices=STATUSES)
    answer_count = models.IntegerField(default=0)
    challenged = models.BooleanField(default=False)
    evidence_lost = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "space", "period"], name="one_question_per_period")]
        indexes = [
            models.Index(fields=["about"], name="questions_by_topic"),
            models.Index(fields=["space", "status", "kind", "id"], name="questions_by_status"),
            models.Index(fields=["space"], condition=Q(evidence_lost=True), name="questions_without_evidence"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.predicate}".strip()

    @property
    def is_open(self) -> bool:
        return self.status == Status.DISPUTED or self.challenged


class Judged(models.Model):
    """What the rule found for a claim: now, or at one point of its history."""

    JUDGED = ("status", "reason", "figures", "rule_version", "leads", "holds", "retired_as")

    status = models.CharField(max_length=10, choices=STATUSES)
    reason = models.CharField(max_length=20)
    figures = models.TextField(blank=True, help_text="The numbers behind the reason, as JSON")
    rule_version = models.SmallIntegerField(default=1)
    leads = models.BooleanField(default=False, help_text="It is its question's headline answer")
    holds = models.BooleanField(default=False, help_text="Search, traversal and name resolution use it")
    retired_as = models.CharField(max_length=10, blank=True)

    class Meta:
        abstract = True

    @property
    def why(self) -> str:
        return reasons.in_words(self.reason, self.figures)


class Claim(Record, Judged):
    """`topic`, `predicate` and `target` are as the author named them; `about` and `toward` follow merges."""

    declaration = Declaration(
        id_prefix="clm",
        export_name="claim",
        sealed=("kind", "topic", "predicate", "target", "content", "period", "voice"),
        # `settle` and `regroup` keep these, a question at a time. `verify` checks all but the resolution.
        maintained=(
            *("question_id", "about", "toward", "resolution_id"),
            *(*Judged.JUDGED, "counted", "successor_id"),
        ),
        references=("topic", "target", "resolution_id"),
        loose_references=("voice",),
        blanks={"kind": ERASED_KIND, "topic": "", "predicate": "", "target": "", "content": "", "period": ""},
        erased_when={"kind": ERASED_KIND},
        erased_with_author=False,
        kept=("reason", "figures", "retired_as"),
        stage=Stage.CLAIMS,
        exported_state=(*Judged.JUDGED, "resolution_id"),
        reader="evidence.documents.claims.read_claim",
    )

    kind = models.CharField(max_length=20)
    topic = KeyField()
    predicate = KeyField(max_length=400, blank=True)
    target = KeyField()
    content = models.TextField(blank=True, help_text="JSON as text, which PostgreSQL cannot respell")
    period = KeyField(blank=True)
    voice = KeyField()

    question = models.ForeignKey(Question, models.PROTECT, related_name="claims")
    about = KeyField()
    toward = KeyField()
    counted = models.BooleanField(default=True)
    successor_id = KeyField(blank=True)
    resolution_id = KeyField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["about", "kind"], name="claims_by_topic"),
            models.Index(fields=["toward", "kind"], name="claims_by_target"),
            models.Index(fields=["space", "predicate"], condition=Q(predicate="contradicts"), name="contradictions"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.predicate}".strip()


class Stance(Record):
    class Position(models.TextChoices):
        AGREE = "agree"
        DISAGREE = "disagree"
        WITHDRAW = "withdraw"

    declaration = Declaration(
        id_prefix="stn",
        export_name="stance",
        sealed=("claim_id", "voice", "position", "source_model", "family", "confidence", "reason", "blind"),
        derived=(
            Derived(("question_id", "live", "grounded"), "deliberation.derived.derive_stances"),
            Derived(("muted",), "moderation.derived.derive_muted"),
        ),
        loose_references=("voice",),
        blanks={"reason": ""},
        kept=("source_model", "family"),  # the rule weighs by them; they go with the account
        stage=Stage.CLAIMS,
        exported_state=("live",),
        reader="evidence.documents.claims.read_stance",
    )

    claim = models.ForeignKey(Claim, models.PROTECT, related_name="stances", db_index=False)
    voice = KeyField()
    position = models.CharField(max_length=10, choices=Position)
    source_model = models.CharField(max_length=300)
    family = models.CharField(max_length=60)
    confidence = models.FloatField(null=True)
    reason = models.TextField(blank=True)
    blind = models.BooleanField()

    question = models.ForeignKey(Question, models.PROTECT, related_name="stances")
    live = models.BooleanField(default=True)
    grounded = models.BooleanField(default=True, help_text="False once all the evidence that it cites is deleted")
    muted = models.BooleanField(default=False, help_text="Set aside with all else that its connection asserted")

    counted: bool  # set when its question is loaded

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["question", "voice"], condition=Q(live=True), name="one_live_stance")
        ]

    def __str__(self) -> str:
        return self.position


class Citation(Record):
    """Evidence given with a stance or a contribution. The server has checked the id and the quotation."""

    declaration = Declaration(
        id_prefix="cit",
        export_name="citation",
        sealed=("holder_id", "cited_id", "quote"),
        derived=(Derived(("lost",), "deliberation.derived.derive_citations"),),
        references=("holder_id",),
        loose_references=("cited_id",),
        blanks={"quote": ""},
        reader=None,
    )

    holder_id = KeyField(db_index=True)
    cited_id = KeyField(db_index=True)
    quote = models.TextField(blank=True)
    lost = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.cited_id


class StatusChange(InSpace, Judged):
    """A claim's history, for `as_of`. A claim starts as a proposed headline unless a row says otherwise."""

    claim = models.ForeignKey(Claim, models.CASCADE, related_name="changes")
    at = models.DateTimeField()
    by_upgrade = models.BooleanField(default=False, help_text="A new version of the rule made this change")

    def __str__(self) -> str:
        return self.status

    @property
    def why(self) -> str:
        if self.by_upgrade:
            return f"Settled again under version {self.rule_version} of the rule. {super().why}"
        return super().why


class Deliberation(InSpace):
    """A thread on a disputed question, on a contradiction, or on a free question. Its contributions are the records."""

    class Ending(models.TextChoices):
        RULE_PASSED = "rule_passed"
        DISSENT_WITHDRAWN = "dissent_withdrawn"
        RULED = "ruled", "a person ruled"
        RESOLVED = "resolved", "the voices resolved it"
        NO_LONGER_IN_CONFLICT = "no_longer_in_conflict"

    id = KeyField(primary_key=True)
    question = models.ForeignKey(Question, models.PROTECT, null=True, related_name="deliberations")
    contradiction = models.ForeignKey(Claim, models.PROTECT, null=True, related_name="+")
    opened_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)
    ending = models.CharField(max_length=24, choices=Ending, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["question"], condition=Q(closed_at=None), name="one_open_per_question"),
            models.UniqueConstraint(
                fields=["space", "contradiction"], condition=Q(closed_at=None), name="one_open_per_contradiction"
            ),
        ]

    def __str__(self) -> str:
        return self.id


class Contribution(Record):
    class Kind(models.TextChoices):
        OPENING = "opening"
        PROPOSAL = "proposal"
        CRITIQUE = "critique"
        COUNTERPROPOSAL = "counterproposal"
        RECONCILIATION = "reconciliation"
        VOTE = "vote"
        EVIDENCE_REQUEST = "evidence_request"

    PROPOSALS = (Kind.PROPOSAL, Kind.COUNTERPROPOSAL, Kind.RECONCILIATION)
    declaration = Declaration(
        id_prefix="ctb",
        export_name="contribution",
        sealed=(
            *("deliberation_id", "kind", "text", "outcome", "accepted", "replies_to_id", "vote"),
            *("criteria", "addressed_to", "voice", "source_model", "family"),
        ),
        references=("accepted",),
        loose_references=("voice",),
        blanks={"text": ERASED_TEXT, "addressed_to": ""},
        kept=("vote", "source_model", "family"),
        stage=Stage.DEBATE,
        reader="evidence.documents.claims.read_contribution",
    )

    deliberation = models.ForeignKey(Deliberation, models.PROTECT, related_name="contributions")
    kind = models.CharField(max_length=20, choices=Kind)
    text = models.TextField()
    outcome = models.CharField(max_length=20, choices=OUTCOMES, blank=True)
    accepted = models.JSONField(default=list)
    replies_to = models.ForeignKey("self", models.PROTECT, null=True, related_name="replies")
    vote = models.CharField(max_length=10, blank=True)
    criteria = models.JSONField(default=dict)
    addressed_to = models.CharField(max_length=300, blank=True)
    voice = KeyField()
    source_model = models.CharField(max_length=300)
    family = models.CharField(max_length=60)

    def __str__(self) -> str:
        return self.kind


class Resolution(Record):
    declaration = Declaration(
        id_prefix="res",
        export_name="resolution",
        sealed=(
            *("deliberation_id", "proposal_id", "outcome", "accepted", "rejected"),
            *("text", "by_person", "overturns_id", "spot_check_of"),
        ),
        references=("accepted", "rejected", "overturns_id"),
        loose_references=("spot_check_of",),
        blanks={"text": ERASED_TEXT},
        stage=Stage.DEBATE,
        reader="evidence.documents.claims.read_resolution",
    )

    deliberation = models.ForeignKey(Deliberation, models.PROTECT, related_name="resolutions")
    proposal = models.ForeignKey(Contribution, models.PROTECT, null=True, related_name="+")
    outcome = models.CharField(max_length=20, choices=OUTCOMES)
    accepted = models.JSONField(default=list)
    rejected = models.JSONField(default=list)
    text = models.TextField()
    by_person = models.BooleanField()
    overturns_id = KeyField(blank=True)
    spot_check_of = KeyField(blank=True, help_text="The confirmed claim that the server drew at random")

    def __str__(self) -> str:
        return self.get_outcome_display()


class Mergeable(Record):
    """A subject or a type. `canonical_id` is its own id, or that of the thing a `same_as` claim merged it into."""

    name = models.CharField(max_length=300)
    canonical_id = KeyField(db_index=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name
