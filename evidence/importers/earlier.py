"""Finding what a person's earlier imports made of the rows of a file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from django.db.models import QuerySet

from accounts.models import Connection
from evidence.importers.items import Imported, Review
from evidence.models import Experience, Revision
from evidence.recording import source_fingerprint
from evidence.subjects import Directory
from testgraph.kernel.context import Write

SAID = ("text", "origin", "rating", "experienced_at", "date")


def own_imports(write: Write) -> set[str]:
    theirs = Connection.objects.filter(account_id=write.principal.account_id, kind=Connection.Kind.IMPORT)
    return set(theirs.values_list("id", flat=True))


def by_reference(write: Write, reviews: Sequence[Review], voices: set[str]) -> dict[str, Imported]:
    """By the reviews' references. It finds one that has been moved to another subject too."""
    prints = {
        source_fingerprint(write.space.id, write.principal.account_id, ref): review.experience.source_ref
        for review in reviews
        for ref in (review.experience.source_ref, review.older_ref)
        if ref
    }
    found = _with_what_was_said(Experience.objects.filter(fingerprint__among=prints), voices)
    return {prints[one.experience.fingerprint]: one for one in found}


def by_subject(write: Write, reviews: Sequence[Review], voices: set[str], before_id: str) -> dict[str, list[Imported]]:
    """By the reviews' references: the imported experiences of each one's subject that are in its family."""
    mentions = [review.experience.subject for review in reviews]
    directory = Directory(write, mentions, [write.space.id])
    subject_ids = [{one.canonical_id for one in directory.for_import(mention)} for mention in mentions]
    imported = Experience.objects.filter(subject__canonical_id__among=set().union(*subject_ids), id__lt=before_id)
    imported = imported.filter(space_id__within=[write.space.id], author_id__within=voices).select_related("subject")
    of_subject = defaultdict(list)
    for one in _with_what_was_said(imported.order_by("id"), voices):
        of_subject[one.experience.subject.canonical_id].append(one)
    return {
        review.experience.source_ref: [
            one
            for id in ids
            for one in of_subject[id]
            if one.experience.source_ref.startswith(review.matching.family or "")
        ]
        for review, ids in zip(reviews, subject_ids, strict=True)
    }


def _with_what_was_said(experiences: QuerySet[Experience], voices: set[str]) -> Iterable[Imported]:
    found = list(experiences.not_erased().select_related("current"))  # type: ignore[attr-defined]
    history = defaultdict(list)
    revised = Revision.objects.filter(experience_id__among=[one.id for one in found if one.current.number > 1])
    for revision in revised.order_by("number"):
        history[revision.experience_id].append(revision)
    for experience in found:
        revisions = history[experience.id] or [experience.current]
        said = {name: getattr(revisions[0], name) for name in SAID}
        replaced = []
        for before, after in pairwise(revisions):
            if after.author_id in voices:
                replaced.append(dict(said))
                said |= {name: getattr(after, name) for name in SAID if getattr(after, name) != getattr(before, name)}
        yield Imported(experience, said, replaced)
