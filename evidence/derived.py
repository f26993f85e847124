"""The derived columns of this app's records, worked out from sealed ones."""

from collections import defaultdict

from django.db.models import Max, OuterRef, Subquery

from deliberation.derived import mark_deleted_evidence
from deliberation.models import Citation, Claim, Stance
from evidence.kinds.relations import SUBJECT_MERGE
from evidence.models import FACT_KIND, RELATION_KIND, Experience, Identifier, Revision, Subject, SubjectName
from evidence.recording import fingerprint, source_fingerprint
from evidence.subjects import identifier_key
from testgraph.kernel.models import ERASED_TEXT
from testgraph.kernel.moments import start_of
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


def derive_citations(citations: list[Citation]) -> None:
    """Evidence is lost once it is deleted. For the claims made with it, also once it moves to another subject."""
    mark_deleted_evidence(citations)
    moves = Revision.objects.filter(experience_id__among={one.cited_id for one in citations}, moves_claims=True)
    moved_at = dict(moves.values_list("experience_id").annotate(Max("created_at")))
    if not (left := [one for one in citations if one.created_at < moved_at.get(one.cited_id, one.created_at)]):
        return
    experiences = Experience.objects.in_bulk({one.cited_id for one in left})
    topics = dict(Stance.objects.filter(id__among={one.holder_id for one in left}).values_list("id", "claim__topic"))
    for citation in left:
        experience = experiences[citation.cited_id]
        if _is_source(citation, experience) and topics.get(citation.holder_id) != experience.subject_id:
            citation.lost = True


def derive_observed_at(stances: list[Stance]) -> None:
    without_role = Claim.objects.filter(id__among={one.claim_id for one in stances if not one.role})
    dated_ids = set(without_role.filter(kind__in=(FACT_KIND, RELATION_KIND)).values_list("id", flat=True))
    dated = [one.id for one in stances if one.role or one.claim_id in dated_ids]
    citations = list(Citation.objects.filter(holder_id__among=dated))
    cited = Experience.objects.filter(id__among={one.cited_id for one in citations}).select_related("current")
    experiences = {one.id: one for one in cited.not_erased()}
    sources = defaultdict(list)
    for citation in citations:
        if citation.cited_id in experiences and _is_source(citation, experiences[citation.cited_id]):
            sources[citation.holder_id].append(citation)
    for stance in stances:
        own = [citation for citation in sources[stance.id] if citation.is_source or not stance.role]
        was_made_from_one = any(citation.created_at == stance.created_at for citation in own)
        dates = [experiences[citation.cited_id].current.when for citation in own]
        # If one of its experiences is undated, so is the statement.
        is_dated = was_made_from_one and all(dates)
        stance.observed_at = max(dates, key=lambda date: (start_of(date), date)) if is_dated else ""


def _is_source(citation: Citation, experience: Experience) -> bool:
    """The first release did not mark them, but its writes gave all their records one time."""
    return citation.is_source or citation.created_at == experience.created_at
