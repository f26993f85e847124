"""Erasing experiences: deciding what rests on them alone. `own` is always the connections whose words may go."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from accounts.models import Connection
from deliberation.models import Abstention, Citation, Claim, Contribution, Deliberation, Resolution, Stance
from evidence.erasing.redaction import Redactor
from evidence.models import (
    CLASSIFICATION_KIND,
    RELATION_KIND,
    Assessment,
    Experience,
    Identifier,
    Revision,
    Share,
    Subject,
    SubjectName,
)
from evidence.provenance import only_from_erased
from taxonomy.kinds import OVERLAPS, TYPE_EDGE
from taxonomy.models import SubjectType
from testgraph.kernel.models import RecordQuerySet
from testgraph.kernel.principal import NOBODY_IDS

AGREE = Stance.Position.AGREE
WITHDRAWN = {"position": Stance.Position.WITHDRAW, "valid_from": "", "valid_until": "", "earlier": ""}


class Leftovers(NamedTuple):
    """What came with the erased experiences, of which some may still be in use."""

    subject_ids: set[str]
    types: RecordQuerySet


def voices_of(account_id: str | None) -> set[str]:
    """With nobody's: what a share left behind goes with the last thing that rests on it."""
    return {*Connection.objects.filter(account_id=account_id or "").values_list("id", flat=True), *NOBODY_IDS}


def with_their_copies(experiences: list[Experience]) -> list[Experience]:
    copies = experiences
    while copy_ids := list(Share.objects.filter(experience__in=copies).values_list("copy_id", flat=True)):
        copies = list(Experience.objects.filter(id__among=set(copy_ids) - {one.id for one in experiences}))
        experiences = experiences + copies
    return experiences


def erase_experiences(redactor: Redactor, experiences: list[Experience], own: set[str]) -> Leftovers:
    subject_ids = set(Revision.objects.filter(experience__in=experiences).values_list("subject_id", flat=True))
    citable = redactor.experiences(experiences)
    Share.objects.filter(experience__in=experiences).update(ended=True)

    holders = list(Citation.objects.filter(cited_id__among=citable).values_list("holder_id", flat=True))
    citing = list(Stance.objects.filter(id__among=holders))
    claims = _resting_on_nothing({stance.claim_id for stance in citing}, own)
    subject_ids |= {claim.target for claim in claims if claim.kind == RELATION_KIND}
    subjects = unused_subjects(Subject.objects.filter(id__among=subject_ids, author_id__within=own), own, claims)
    gone = [subject.id for subject in subjects]
    claims += Claim.objects.filter(about__among=gone, kind=CLASSIFICATION_KIND).exclude(id__in=[c.id for c in claims])
    types = _types_that_came_along([claim for claim in claims if claim.kind == CLASSIFICATION_KIND], own)

    question_ids = {stance.question_id for stance in citing} | {claim.question_id for claim in claims}
    _erase_arguments(redactor, holders, question_ids, own)
    _erase_stances(redactor, [stance for stance in citing if stance.author_id in own], claims, own)
    redactor.claims(claims)
    redactor.subjects(subjects)
    _erase_names_that_came_along(redactor, subject_ids - set(gone))
    erase_unused_types(redactor, types, own)
    return Leftovers(subject_ids - set(gone), types)


def held_by_others(claims: Sequence[Claim], own: set[str]) -> set[str]:
    """The claims that another person's voice came to by itself, rather than by agreeing or from erased words."""
    agreeing = [stance for stance in stances_on(claims) if stance.position == AGREE and stance.author_id not in own]
    citing, supported = _made_from_evidence(agreeing), _with_other_evidence(agreeing)
    return {
        stance.claim_id
        for stance in agreeing
        if stance.id in supported
        or (stance.id not in citing and (stance.blind or stance.role == Stance.Role.STATEMENT))
    }


def unused_subjects(
    subjects: RecordQuerySet,
    own: set[str],
    going: Sequence[Claim] = (),
    moving: Sequence[Experience] = (),
    *,
    doomed: str = "",
) -> list[Subject]:
    """A type that one of the person's own AIs gave does not keep a subject, nor does anything in a `doomed` space."""
    claims = Claim.objects.exclude(id__within=[claim.id for claim in going])
    foreign = Stance.objects.filter(question=OuterRef("question"), claim=OuterRef("id")).exclude(author_id__within=own)
    is_own_type = Q(kind=CLASSIFICATION_KIND, author_id__within=own) & ~Exists(foreign.filter(blind=True))
    uses = [
        Experience.objects.filter(subject=OuterRef("id")).exclude(id__within=[one.id for one in moving]).not_erased(),
        claims.filter(~is_own_type, about=OuterRef("id")),
        claims.filter(toward=OuterRef("id")),
        SubjectName.objects.filter(named=OuterRef("id"), canonical=False).exclude(author_id__within=own).not_erased(),
        Identifier.objects.filter(subject=OuterRef("id")).exclude(author_id__within=own).not_erased(),
    ]
    return list(subjects.filter(*(~Exists(use.exclude(space_id__within=[doomed])) for use in uses)).not_erased())


def erase_unused_types(redactor: Redactor, types: RecordQuerySet, own: set[str], *, doomed: str = "") -> None:
    """From the leaves up, until what is left is in use outside the `doomed` space."""
    claims = Claim.objects.exclude(space_id__within=[doomed])
    used = claims.filter(toward=OuterRef("id")).exclude(kind=TYPE_EDGE.name, predicate=OVERLAPS, author_id__within=own)
    related = claims.filter(about=OuterRef("id")).exclude(kind=TYPE_EDGE.name, author_id__within=own)
    while unused := list(types.filter(~Exists(used), ~Exists(related), author_id__within=own).not_erased()):
        edges = Stance.objects.filter(question__about__among=[one.id for one in unused], author_id__within=own)
        redactor.records(edges)
        redactor.types(unused)


def _resting_on_nothing(claim_ids: set[str], own: set[str]) -> list[Claim]:
    """Claims made from erased evidence that nobody backs with other evidence, or came to by themselves."""
    claims = list(Claim.objects.filter(id__among=claim_ids, author_id__within=own).not_erased())
    stances = defaultdict(list)
    for stance in stances_on(claims):
        stances[stance.claim_id].append(stance)
    made_from = _made_from_evidence([group[0] for group in stances.values()])
    agreeing = [stance for group in stances.values() for stance in group if stance.position == AGREE]
    supported = _with_other_evidence(agreeing)
    kept = held_by_others(claims, own) | {stance.claim_id for stance in agreeing if stance.id in supported}
    return [claim for claim in claims if stances[claim.id][0].id in made_from and claim.id not in kept]


def _erase_stances(redactor: Redactor, citing: list[Stance], going: list[Claim], own: set[str]) -> None:
    made_from, supported = _made_from_evidence(citing), _with_other_evidence(citing)
    citing = [stance for stance in citing if stance.id in made_from]
    redactor.stances([stance for stance in citing if stance.id in supported])
    on_erased = [stance for stance in stances_on(going) if stance.author_id in own]
    redactor.stances([*on_erased, *(stance for stance in citing if stance.id not in supported)], **WITHDRAWN)


def _erase_arguments(redactor: Redactor, holder_ids: list[str], question_ids: set[str], own: set[str]) -> None:
    """What the person and their AIs wrote wherever it was the evidence, as that can repeat it."""
    about_it = Q(question_id__among=question_ids) | Q(contradiction__question_id__among=question_ids)
    thread_ids = {
        *Deliberation.objects.filter(about_it).values_list("id", flat=True),
        *Contribution.objects.filter(id__among=holder_ids).values_list("deliberation_id", flat=True),
    }
    theirs = {"deliberation_id__among": thread_ids, "author_id__within": own}
    redactor.contributions(list(Contribution.objects.filter(**theirs).not_erased()))
    redactor.records(Resolution.objects.filter(**theirs).not_erased())
    abstentions = Abstention.objects.filter(claim__question_id__among=question_ids, author_id__within=own)
    redactor.records(abstentions.not_erased())
    redactor.stances(
        list(Stance.objects.filter(question_id__among=question_ids, role=Stance.Role.RULED, author_id__within=own))
    )


def _erase_names_that_came_along(redactor: Redactor, subject_ids: set[str]) -> None:
    """On subjects that stay."""
    aliases = SubjectName.objects.filter(named_id__among=subject_ids, canonical=False).not_erased()
    identifiers = Identifier.objects.filter(subject_id__among=subject_ids).not_erased()
    redactor.subject_parts(only_from_erased(list(aliases)), only_from_erased(list(identifiers)))


def _types_that_came_along(classifications: list[Claim], own: set[str]) -> RecordQuerySet:
    """A type that was added by itself is vocabulary, and stays. One that came with a save goes with its last use."""
    on_paths, step = set(), {claim.target for claim in classifications}
    while step:  # by the claims, as an edge may not be in force
        on_paths |= step
        edges = Claim.objects.filter(kind=TYPE_EDGE.name, about__among=step)
        step = set(edges.values_list("toward", flat=True)) - on_paths
    types = SubjectType.objects.filter(id__among=on_paths, author_id__within=own)
    # All the records of a write have one time, which is sealed, and so outlives a restore.
    saves = Experience.objects.filter(author_id__among=own, created_at__in=types.values("created_at"))
    moments = {*saves.values_list("created_at", flat=True), *(claim.created_at for claim in classifications)}
    return types.filter(created_at__in=moments)


def stances_on(claims: Sequence[Claim]) -> Iterable[Stance]:
    on_questions = Stance.objects.filter(question_id__among={claim.question_id for claim in claims})
    return on_questions.filter(claim_id__within=[claim.id for claim in claims]).order_by("id")


def _made_from_evidence(stances: Sequence[Stance]) -> set[str]:
    """A stance that was taken first, and given a citation only later, does not rest on that."""
    citations = Citation.objects.filter(holder_id__among=[stance.id for stance in stances])
    cited_at = set(citations.values_list("holder_id", "created_at"))
    return {stance.id for stance in stances if (stance.id, stance.created_at) in cited_at}


def _with_other_evidence(stances: Sequence[Stance]) -> set[str]:
    """Those that cite something which is not erased. A deleted experience counts: it can come back."""
    erased = Experience.objects.filter(id=OuterRef("cited_id")).erased()
    blank = Assessment.objects.filter(id=OuterRef("cited_id")).erased()
    citations = Citation.objects.filter(~Exists(erased), ~Exists(blank), holder_id__among=[one.id for one in stances])
    return set(citations.values_list("holder_id", flat=True))
