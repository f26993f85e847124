"""What erasing an account blanks, in order. In a shared space, the names and vocabulary that others build on stay."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from deliberation.models import Claim, Contribution, Stance
from evidence.erasing.disowning import as_nobody, give_to_nobody
from evidence.erasing.experiences import (
    WITHDRAWN,
    erase_experiences,
    erase_unused_types,
    held_by_others,
    unused_subjects,
    with_their_copies,
)
from evidence.erasing.redaction import Redactor
from evidence.me import me_id
from evidence.models import (
    CLASSIFICATION_KIND,
    FACT_KIND,
    RELATION_KIND,
    Assessment,
    Experience,
    Identifier,
    Revision,
    Subject,
    SubjectName,
)
from taxonomy.models import FieldVersion, SubjectType, TypeName
from testgraph.kernel.context import Write
from testgraph.kernel.models import (
    Space,
)
from testgraph.kernel.principal import COMMONS_ID, NOBODY_IDS
from testgraph.kernel.records import record_models

ABOUT_SUBJECTS = (CLASSIFICATION_KIND, FACT_KIND, RELATION_KIND)
STEP, PLAIN_STEP = 40, 300  # records; those that nothing rests on are quicker
Phase = tuple[QuerySet[Any], Callable[[list[Any]], None], int]


@dataclass
class Eraser:
    redactor: Redactor
    own: set[str]  # the account's connections
    personal_too: bool

    def phases(self) -> Iterator[Phase]:
        """Each has the rows that are left to erase, and how to erase some of them."""
        redactor, personal_id = self.redactor, self.redactor.write.space.id
        voices = {*self.own, *NOBODY_IDS}
        personal = Q(space_id__within=[personal_id] if self.personal_too else [])
        theirs = (Q(author_id__within=self.own) & ~Q(space_id=personal_id)) | personal
        once = Space.objects.filter(id=personal_id)

        def left(model: Any, condition: Q = theirs) -> Any:
            return model.objects.filter(condition).not_erased()

        yield left(Experience), lambda some: self._experiences(some, voices), STEP
        yield Stance.objects.filter(theirs).select_related("claim"), self._stances, PLAIN_STEP // 2
        yield left(Claim), partial(self._claims, voices), STEP
        yield left(Subject), partial(self._subjects, voices), STEP
        yield once, lambda _: self.selves(), 1
        yield left(SubjectName).filter(canonical=False), lambda some: redactor.subject_parts(some, []), STEP
        yield left(Identifier, personal), lambda some: redactor.subject_parts([], some), STEP
        yield left(SubjectType, personal), redactor.types, STEP
        yield left(TypeName).filter(canonical=False), redactor.records, PLAIN_STEP
        shared_types = SubjectType.objects.exclude(space_id=personal_id)
        yield once, lambda _: erase_unused_types(redactor, shared_types, voices, doomed=personal_id), 1
        yield Assessment.objects.filter(theirs), self._assessments, PLAIN_STEP
        yield Contribution.objects.filter(theirs), partial(redactor.contributions, source_model="", family=""), STEP
        yield once, lambda _: self._fields(personal), 1
        yield once, lambda _: _erase_reasons_as_moderator(redactor.write, self.own, theirs), 1
        for model in record_models().values():
            yield (
                left(model, theirs if model.declaration.erased_with_author else personal),
                redactor.records,
                PLAIN_STEP,
            )

    def _experiences(self, experiences: list[Experience], voices: set[str]) -> None:
        erase_experiences(self.redactor, with_their_copies(experiences), voices)

    def _stances(self, stances: list[Stance]) -> None:
        nameless = {"source_model": "", "family": "", "counts_as": "", "confidence": None}
        self.redactor.stances([s for s in stances if s.claim.kind in ABOUT_SUBJECTS], **WITHDRAWN, **nameless)
        self.redactor.stances([s for s in stances if s.claim.kind not in ABOUT_SUBJECTS], **nameless)

    def _claims(self, voices: set[str], claims: list[Claim]) -> None:
        kept = held_by_others(claims, voices) | {claim.id for claim in claims if claim.kind not in ABOUT_SUBJECTS}
        self.redactor.claims([claim for claim in claims if claim.id not in kept or self._is_personal(claim)])

    def _subjects(self, voices: set[str], subjects: list[Subject]) -> None:
        shared = Subject.objects.filter(id__among=[one.id for one in subjects if not self._is_personal(one)])
        unused = unused_subjects(shared, voices, doomed=self.redactor.write.space.id)
        self.redactor.subjects([*filter(self._is_personal, subjects), *unused])

    def selves(self) -> None:
        """In a team the person's `me` goes by their name, so it goes even if others have built on it."""
        write = self.redactor.write
        selves = [me_id(space_id, write.principal.account_id or "") for space_id in write.parts]
        found = Subject.objects.filter(id__among=selves).not_erased()
        self.redactor.subjects([one for one in found if self.personal_too or not self._is_personal(one)])

    def _assessments(self, assessments: list[Assessment]) -> None:
        self.redactor.records(assessments)
        self.redactor.quotations([assessment.id for assessment in assessments])

    def _fields(self, personal: Q) -> None:
        """Those of the personal space, and those elsewhere that nobody else has used or changed."""
        versions = FieldVersion.objects.filter(space_id=OuterRef("space_id"), key=OuterRef("key"))
        facts = Claim.objects.filter(kind=FACT_KIND, term=OuterRef("key"))
        facts = facts.exclude(space_id__within=[self.redactor.write.space.id])
        is_used = Exists(facts.filter(space_id=OuterRef("space_id"))) | (Q(space_id=COMMONS_ID) & Exists(facts))
        is_theirs_alone = ~is_used & ~Exists(versions.exclude(author_id__within=self.own))
        for field in list(FieldVersion.objects.filter(personal | is_theirs_alone, version=1).not_erased()):
            self.redactor.field(field.space_id, field.key)

    def _is_personal(self, record: Claim | Subject) -> bool:
        return record.space_id == self.redactor.write.space.id


def _erase_reasons_as_moderator(write: Write, own: set[str], theirs: Q) -> None:
    """Their revision of another person's experience keeps that person's words."""
    reasoned = Revision.objects.filter(theirs, author_id__within=own).exclude(reason="").not_erased()
    for space_id in sorted(set(reasoned.values_list("space_id", flat=True))):
        with as_nobody(there := write.also_in(space_id), "erase_account"):
            revisions = list(reasoned.filter(space_id=space_id))
            reasoned.filter(space_id=space_id).update(reason="")
            give_to_nobody(there, revisions)
