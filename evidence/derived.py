"""The derived columns of this app's records, worked out from sealed ones."""

from django.db.models import OuterRef, Subquery

from evidence.kinds.relations import SUBJECT_MERGE
from evidence.models import Experience, Identifier, Revision, Subject, SubjectName
from evidence.recording import fingerprint, source_fingerprint
from evidence.subjects import identifier_key
from testgraph.kernel.models import ERASED_TEXT
from testgraph.kernel.text import name_key
from testgraph.textindex.names import shown_names


def derive_subjects(subjects: list[Subject]) -> None:
    ids = {subject.id for subject in subjects}
    names = shown_names(SubjectName, ids)
    roots = SUBJECT_MERGE.roots(*SUBJECT_MERGE.cluster(set(ids)))
    for subject in subjects:
        subject.name = names.get(subject.id, SubjectName()).text or ERASED_TEXT
        subject.context_key = name_key(subject.context)
        subject.canonical_id = roots[subject.id]


def derive_identifiers(identifiers: list[Identifier]) -> None:
    for identifier in identifiers:
        identifier.key = "" if identifier.is_erased else identifier_key(identifier.scheme, identifier.value)


def derive_experiences(experiences: list[Experience]) -> None:
    last = Revision.objects.filter(experience=OuterRef("id")).order_by("-number").values("id")[:1]
    found = Experience.objects.filter(id__among=[one.id for one in experiences]).annotate(last=Subquery(last))
    known = {id: rest for id, *rest in found.values_list("id", "last", "author__account_id")}
    revisions = Revision.objects.in_bulk([last_id for last_id, _ in known.values() if last_id])
    for one in experiences:
        last_id, account_id = known[one.id]
        if (said := revisions.get(last_id)) is None:
            continue
        one.current_id, one.subject_id, one.deleted = said.id, said.subject_id, said.deleted
        if one.source_ref:
            one.fingerprint = source_fingerprint(one.space_id, account_id, one.source_ref)
        elif said.is_erased:
            one.fingerprint = ""
        else:
            one.fingerprint = fingerprint(one.space_id, one.author_id, said.subject_id, said)
