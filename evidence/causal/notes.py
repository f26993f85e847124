"""What was saved on the subjects that a plan concerns."""

from collections import Counter
from typing import NamedTuple

from django.db.models import Count, Window
from django.db.models.functions import RowNumber

from deliberation.queries import names_of
from deliberation.replies.parts import EvidenceLine
from evidence.causal.reach import Reach, Role
from evidence.models import Experience, SearchRow, Subject
from evidence.replies.experiences import experience_lines, with_superseded
from testgraph.kernel.context import Read

# For each subject, so that a much-discussed one cannot crowd out the one incident on another.
MOST_ON_NAMED = 10
MOST_ON_OTHERS = 3
NOTE_LENGTH = 700


class PlanNote(EvidenceLine):
    subject: str
    subject_id: str
    role: Role
    older_notes: int | None = None  # on the last that is listed for its subject


class FoundNote(NamedTuple):
    id: str
    subject_id: str
    role: Role
    older: int


def find_notes(read: Read, reach: Reach) -> tuple[list[FoundNote], Counter[str]]:
    """The newest on each subject, by role and then newest first, and how many each subject has in all."""
    # Only live experiences have search rows, and these are filed under the canonical subject.
    rows = SearchRow.objects.visible_to(read.principal).filter(subject_id__among=list(reach.roles), is_subject=False)
    ranked = rows.annotate(
        place=Window(RowNumber(), partition_by="subject_id", order_by=["-dated", "-id"]),
        total=Window(Count("id"), partition_by="subject_id"),
    )
    newest = ranked.filter(place__lte=MOST_ON_NAMED).order_by("-dated", "-id")
    found = []
    totals: Counter[str] = Counter()
    for id, subject_id, place, total in newest.values_list("id", "subject_id", "place", "total"):
        role = reach.roles[subject_id]
        most = MOST_ON_NAMED if role == "named" else MOST_ON_OTHERS
        totals[subject_id] = total
        if place <= most:
            found.append(FoundNote(id, subject_id, role, total - most if place == most else 0))
    return sorted(found, key=lambda note: reach.rank(note.subject_id)), totals


def note_views(read: Read, notes: list[FoundNote]) -> list[PlanNote]:
    """The caller marks as shown those that it has room for."""
    stored = Experience.objects.filter(id__among=[note.id for note in notes]).select_related("current").in_bulk()
    unlogged = Read(read.principal)
    lines = experience_lines(unlogged, [(stored[note.id], stored[note.id].current) for note in notes], NOTE_LENGTH)
    names = names_of(Subject, (note.subject_id for note in notes))
    return [
        PlanNote(
            **vars(line),
            subject=names[note.subject_id],
            subject_id=note.subject_id,
            role=note.role,
            older_notes=note.older or None,
        )
        for note, line in zip(notes, with_superseded(read, lines), strict=True)
    ]
