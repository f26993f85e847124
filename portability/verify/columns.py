"""Columns that follow from the sealed records. `verify` compares them; a rebuild and an import store them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Max, OuterRef, Q, Subquery

from deliberation.claims.merging import MergeKind
from deliberation.models import ERASED_TEXT, Citation, Claim, Stance
from evidence.kinds.relations import SUBJECT_MERGE
from evidence.models import Assessment, Experience, Identifier, Revision, Subject, SubjectName
from evidence.recording import fingerprint, source_fingerprint
from evidence.subjects import identifier_key
from moderation.models import Moderation
from taxonomy.kinds import TYPE_MERGE
from taxonomy.models import SubjectType, TypeEdge, TypeName
from testgraph.kernel.models import Record
from testgraph.kernel.text import name_key


@dataclass(frozen=True)
class Columns:
    model: type[Record]
    names: tuple[str, ...]
    derive: Callable[[list[Any]], None]  # sets them in memory

    def wrong_in(self, rows: list[Any]) -> list[tuple[Any, list[str]]]:
        """The rows that were wrong, now right in memory, with the columns at fault."""
        before = [dict(row.__dict__) for row in rows]
        self.derive(rows)
        faults = ([n for n in self.names if old[n] != row.__dict__[n]] for old, row in zip(before, rows, strict=True))
        return [(row, names) for row, names in zip(rows, faults, strict=True) if names]


def _experiences(experiences: list[Experience]) -> None:
    last = Revision.objects.filter(experience=OuterRef("id")).order_by("-number").values("id")[:1]
    found = Experience.objects.filter(id__among=[one.id for one in experiences]).annotate(last=Subquery(last))
    known = {id: rest for id, *rest in found.values_list("id", "last", "author__account_id")}
    revisions = Revision.objects.in_bulk([last_id for last_id, _ in known.values() if last_id])
    for one in experiences:
        last_id, account_id = known[one.id]
        if said := revisions.get(last_id):
            one.current_id, one.subject_id, one.deleted = said.id, said.subject_id, said.deleted
            if one.source_ref:
                one.fingerprint = source_fingerprint(one.space_id, account_id, one.source_ref)
            else:
                one.fingerprint = fingerprint(one.space_id, one.author_id, said.subject_id, said) if said.text else ""


def _newest_names(model: type[SubjectName | TypeName], things: Sequence[Any]) -> dict[str, Any]:
    names = model.objects.filter(named_id__among=[thing.id for thing in things], canonical=True)
    return {name.named_id: name for name in names.order_by("created_at", "id")}


def _canonical_ids(kind: MergeKind, things: Sequence[Any]) -> dict[str, str]:
    return kind.roots(*kind.cluster({thing.id for thing in things}))


def _subjects(subjects: list[Subject]) -> None:
    names, roots = _newest_names(SubjectName, subjects), _canonical_ids(SUBJECT_MERGE, subjects)
    for subject in subjects:
        subject.name = (subject.id in names and names[subject.id].text) or ERASED_TEXT
        subject.context_key, subject.canonical_id = name_key(subject.context), roots[subject.id]


def _types(types: list[SubjectType]) -> None:
    names, roots = _newest_names(TypeName, types), _canonical_ids(TYPE_MERGE, types)
    placed = set(TypeEdge.objects.filter(child_id__among=[one.id for one in types]).values_list("child_id", flat=True))
    for one in types:
        text, one.description = (names[one.id].text, names[one.id].description) if one.id in names else ("", "")
        one.name, one.sort_key, one.canonical_id = text or ERASED_TEXT, name_key(text), roots[one.id]
        one.top = bool(text) and one.canonical_id == one.id and one.id not in placed


def _names(names: list[Any]) -> None:
    for name in names:
        name.derive()


def _identifiers(identifiers: list[Identifier]) -> None:
    for one in identifiers:
        one.key = identifier_key(one.scheme, one.value) if one.value else ""


def _citations(citations: list[Citation]) -> None:
    cited = {citation.cited_id for citation in citations}
    lost = {
        *Experience.objects.filter(id__among=cited, deleted=True).values_list("id", flat=True),
        *Assessment.objects.filter(Q(experience__deleted=True) | Q(text=""), id__among=cited).values_list(
            "id", flat=True
        ),
    }
    for citation in citations:
        citation.lost = citation.cited_id in lost


def _stances(stances: list[Stance]) -> None:
    homes = dict(Claim.objects.filter(id__among={s.claim_id for s in stances}).values_list("id", "question_id"))
    beside = Stance.objects.filter(question_id__among={*homes.values(), *(s.question_id for s in stances)})
    rows = beside.order_by("created_at", "id").values_list("claim__question_id", "voice", "id")
    newest = {(question_id, voice): id for question_id, voice, id in rows}
    cites = set(Citation.objects.filter(holder_id__among=[s.id for s in stances]).values_list("holder_id", "lost"))
    acts = Moderation.objects.filter(target_id__among={stance.author_id for stance in stances})
    last = {
        (space_id, author_id, action): at
        for space_id, author_id, action, at in acts.values_list("space_id", "target_id", "action").annotate(
            Max("created_at")
        )
    }
    for stance in stances:
        stance.question_id = homes[stance.claim_id]
        stance.live = newest[stance.question_id, stance.voice] == stance.id
        stance.grounded = (stance.id, False) in cites or (stance.id, True) not in cites
        withdrawn, restored = (
            last.get((stance.space_id, stance.author_id, action), stance.created_at)
            for action in (Moderation.Action.WITHDRAW_ALL, Moderation.Action.RESTORE_ALL)
        )
        stance.muted = withdrawn > max(stance.created_at, restored)


NAMES = [Columns(model, ("key", "terms"), _names) for model in (SubjectName, TypeName)]
TYPES = Columns(SubjectType, ("name", "description", "sort_key", "canonical_id", "top"), _types)
# In the order of what depends on what.
COLUMNS = [
    Columns(Experience, ("current_id", "subject_id", "deleted", "fingerprint"), _experiences),
    Columns(Subject, ("name", "context_key", "canonical_id"), _subjects),
    TYPES,
    Columns(Identifier, ("key",), _identifiers),
    Columns(Citation, ("lost",), _citations),
    Columns(Stance, ("question_id", "live", "grounded", "muted"), _stances),
]
