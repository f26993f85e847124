from django.db import models

from deliberation.models import Mergeable
from testgraph.kernel.ids import KeyField
from testgraph.kernel.models import ERASED_TEXT, InSpace, Record
from testgraph.kernel.records import Declaration, Derived, Stage
from testgraph.textindex.models import Indexed
from testgraph.textindex.names import NAME_KEYS, NameRecord

# The kinds of claim that this app owns.
CLASSIFICATION_KIND, FACT_KIND, RELATION_KIND, MERGE_KIND = "classification", "fact", "relation", "subject_merge"
CAUSES, REQUIRES, CONTRADICTS, LOCATED_IN, PART_OF = "causes", "requires", "contradicts", "located_in", "part_of"


class Subject(Mergeable):
    declaration = Declaration(
        id_prefix="sub",
        export_name="subject",
        sealed=("context",),
        derived=(Derived(("name", "context_key", "canonical_id"), "evidence.derived.derive_subjects"),),
        references=("canonical_id",),
        blanks={"context": "", "context_key": "", "name": ERASED_TEXT},
        erased_when={"name": ERASED_TEXT},
        erased_with_author=False,
        stage=Stage.EVIDENCE,
        exported_state=("name", "canonical_id"),
        reader="evidence.documents.subjects.read_subject",
    )

    context = models.CharField(max_length=300, blank=True)
    context_key = KeyField(max_length=400, blank=True, db_index=True)


class SubjectName(NameRecord):
    index_name = "subjects"
    declaration = Declaration(
        id_prefix="snm",
        export_name="subject_name",
        sealed=("named_id", "text", "canonical"),
        derived=(NAME_KEYS,),
        maintained=("number",),
        parent="named_id",
        blanks={"text": "", "key": "", "terms": ""},
        erased_when={"text": ""},
        erased_with_author=False,
        stage=Stage.EVIDENCE,
        reader=None,
    )

    named = models.ForeignKey(Subject, models.PROTECT, related_name="names")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["space", "number"], name="subject_name_places")]


class Identifier(Record):
    declaration = Declaration(
        id_prefix="idn",
        export_name="identifier",
        sealed=("subject_id", "scheme", "value"),
        derived=(Derived(("key",), "evidence.derived.derive_identifiers"),),
        parent="subject_id",
        blanks={"scheme": "", "value": "", "key": ""},
        erased_when={"value": ""},
        erased_with_author=False,
        stage=Stage.EVIDENCE,
        reader=None,
    )

    subject = models.ForeignKey(Subject, models.PROTECT, related_name="identifiers")
    scheme = KeyField(max_length=400)
    value = models.CharField(max_length=300)
    key = KeyField(db_index=True)

    def __str__(self) -> str:
        return f"{self.scheme}: {self.value}"


class Experience(Record):
    """A report about a subject. What it says is in its revisions."""

    class Origin(models.TextChoices):
        VERBATIM = "verbatim"
        PARAPHRASE = "paraphrase"
        OBSERVATION = "observation"

    declaration = Declaration(
        id_prefix="exp",
        export_name="experience",
        sealed=("source", "source_ref", "source_model"),
        derived=(
            Derived(("current_id", "subject_id", "deleted", "fingerprint"), "evidence.derived.derive_experiences"),
        ),
        blanks={"source": "", "source_ref": "", "source_model": "", "fingerprint": "", "deleted": True},
        erased_when={"current__text": ""},
        stage=Stage.EVIDENCE,
        exported_state=("current_id", "subject_id", "deleted"),
        reader="evidence.documents.subjects.read_experience",
    )

    source = models.CharField(max_length=600, blank=True)
    source_ref = models.CharField(max_length=300, blank=True, help_text="Its row in the source")
    source_model = models.CharField(max_length=300)

    current = models.ForeignKey("Revision", models.PROTECT, related_name="+")
    subject = models.ForeignKey(Subject, models.PROTECT, related_name="experiences", db_index=False)
    deleted = models.BooleanField(default=False)
    fingerprint = KeyField(db_index=True, help_text="Tells a repeat from a new experience")

    class Meta:
        indexes = [models.Index(fields=["subject", "id"], name="experiences_by_subject")]

    def __str__(self) -> str:
        return self.id

    @property
    def is_hidden(self) -> bool:
        return self.deleted


class Revision(Record):
    declaration = Declaration(
        id_prefix="rev",
        export_name="revision",
        sealed=(
            *("experience_id", "number", "subject_id", "text", "origin", "rating", "experienced_at"),
            *("deleted", "taken_down", "reason"),
        ),
        parent="experience_id",
        blanks={"text": "", "reason": "", "rating": None, "experienced_at": None, "deleted": True},
        erased_when={"text": ""},
        erased_with_author=False,  # a moderator's revision holds another person's words
        stage=Stage.EVIDENCE,
        reader="evidence.documents.subjects.read_revision",
    )

    experience = models.ForeignKey(Experience, models.PROTECT, related_name="revisions", db_index=False)
    number = models.IntegerField()
    subject = models.ForeignKey(Subject, models.PROTECT, related_name="+", db_index=False)
    text = models.TextField()
    origin = models.CharField(max_length=12, choices=Experience.Origin)
    rating = models.FloatField(null=True)
    experienced_at = models.DateTimeField(null=True)
    deleted = models.BooleanField(default=False)
    taken_down = models.BooleanField(default=False, help_text="Deleted by a moderator, so its author cannot restore it")
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["experience", "number"], name="one_revision_per_number")]

    def __str__(self) -> str:
        return f"Revision {self.number}"


class Assessment(Record):
    """A model's reading of one revision of an experience."""

    declaration = Declaration(
        id_prefix="asm",
        export_name="assessment",
        sealed=("experience_id", "revision_number", "text", "data", "confidence", "source_model"),
        parent="experience_id",
        blanks={"text": "", "data": "", "confidence": None, "source_model": ""},
        erased_when={"text": ""},
        stage=Stage.EVIDENCE,
        reader="evidence.documents.subjects.read_assessment",
    )

    experience = models.ForeignKey(Experience, models.PROTECT, related_name="assessments")
    revision_number = models.IntegerField()
    text = models.TextField()
    data = models.TextField(blank=True, help_text="JSON")
    confidence = models.FloatField(null=True)
    source_model = models.CharField(max_length=300)

    def __str__(self) -> str:
        return self.id


class Share(Record):
    """A request to copy an experience. It stays in the original's space, so the copy points at nothing private."""

    declaration = Declaration(
        id_prefix="shr",
        export_name="share",
        sealed=("experience_id", "to_space_id"),
        maintained=("copy_id", "ended"),
        parent="experience_id",
        blanks={},
        restored=False,
        reader=None,
    )

    experience = models.ForeignKey(Experience, models.PROTECT, related_name="shares")
    to_space_id = KeyField()
    copy_id = KeyField(blank=True, db_index=True)
    ended = models.BooleanField(default=False, help_text="Declined or taken back")

    def __str__(self) -> str:
        return self.id


class SearchRow(InSpace, Indexed):
    """A live experience, or a subject's names and facts, with the columns that search filters and sorts by."""

    index_name = "text"

    id = KeyField(primary_key=True, help_text="The experience's id, or a digest for a subject row")
    subject_id = KeyField()
    is_subject = models.BooleanField()
    listed = models.BooleanField(
        help_text="Shown without a query too. A subject row is not if the subject has experiences"
    )
    account_id = KeyField(blank=True)
    rating = models.FloatField(help_text="0 when unrated")
    dated = models.DateTimeField()
    saved = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["space", "number"], name="search_row_places")]
        indexes = [
            models.Index(fields=["subject_id", "is_subject"], name="search_by_subject"),
            models.Index(fields=["space", "dated", "id"], name="search_by_date"),
            models.Index(fields=["space", "saved", "id"], name="search_by_saving"),
            models.Index(fields=["space", "rating", "dated", "id"], name="search_by_rating"),
        ]

    def __str__(self) -> str:
        return self.id
