"""Erasing an experience or an account: deciding what rests on it alone."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.db.models import Exists, OuterRef, Q
from oauth2_provider.models import AccessToken, Grant, RefreshToken

from accounts.models import Account, Connection, Invitation, LoginLink, Membership, OAuthConsent
from deliberation.models import Citation, Claim, Contribution, Stance
from evidence.me import me_id
from evidence.models import (
    CLASSIFICATION_KIND,
    FACT_KIND,
    RELATION_KIND,
    Assessment,
    Experience,
    Identifier,
    Revision,
    Share,
    Subject,
    SubjectName,
)
from evidence.operations.experiences import space_of_experience
from moderation.operations.base import Done
from moderation.redaction import Redactor
from taxonomy.graph import Lineage
from taxonomy.kinds import TYPE_EDGE
from taxonomy.models import FieldVersion, SubjectType, TypeName
from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.models import (
    ERASED_TEXT,
    Call,
    LedgerDetail,
    LedgerEntry,
    RecordQuerySet,
    Replay,
    Sighting,
    Space,
)
from testgraph.kernel.operation import operation
from testgraph.kernel.records import record_models
from testgraph.kernel.schema import Id, WriteInput

AGREE, WITHDRAW = Stance.Position.AGREE, Stance.Position.WITHDRAW
WITHDRAWN = {"position": WITHDRAW, "valid_from": "", "valid_until": "", "earlier": ""}
ABOUT_SUBJECTS = (CLASSIFICATION_KIND, FACT_KIND, RELATION_KIND)
SAVES = ("save_experience", "share_experience", "approve_share", "import_reviews", "import_memory")


class ErasureInput(WriteInput):
    id: Id


@operation("Erase an experience", audience="person", destructive=True, space_of=space_of_experience)
def erase_experience(write: Write, args: ErasureInput) -> Done:
    experience = write.get(Experience, args.id)
    account_id = experience.author.account_id
    # Words that an import brought belong to no account here, so the space's owner answers for them.
    if account_id != write.principal.account_id and (account_id or write.space.id not in write.principal.rules_in):
        raise Refusal(Code.FORBIDDEN, "Only the person whose experience it is can erase it.")
    voices = Connection.objects.filter(Q(account_id=write.principal.account_id) | Q(id=experience.author_id))
    redactor = Redactor(write)
    if not experience.is_erased:
        _erase_experiences(redactor, [experience], set(voices.values_list("id", flat=True)))
    redactor.finish()
    return Done(id=experience.id)


@operation("Erase an account", audience="person", destructive=True)
def erase_account(write: Write, args: WriteInput) -> Done:
    """In a space shared with others, the names and vocabulary that they build on stay, without an author."""
    account = Account.objects.get(id=write.principal.account_id or "")
    own = set(account.connections.values_list("id", flat=True))
    others = Membership.objects.filter(space=OuterRef("space")).exclude(account=account)
    alone_in = set(account.memberships.filter(~Exists(others)).values_list("space_id", flat=True))
    written_to = LedgerDetail.objects.filter(connection_id__among=own).values_list("entry__space_id", flat=True)
    for space_id in sorted({*written_to.distinct(), *alone_in}):
        write.also_in(space_id).reach_dependent_spaces()
    redactor, theirs = Redactor(write), Q(author_id__within=own) | Q(space_id=write.space.id)
    for experiences in sql.in_batches(Experience.objects.filter(theirs).not_erased()):
        _erase_experiences(redactor, experiences, own)
    _erase_assertions(redactor, theirs, own, write.space.id)
    for assessments in sql.in_batches(Assessment.objects.filter(theirs)):
        redactor.records(assessments)
        redactor.quotations([assessment.id for assessment in assessments])
    for contributions in sql.in_batches(Contribution.objects.filter(theirs)):
        redactor.records(contributions, source_model="", family="")
        redactor.records(Citation.objects.filter(cited_id__among=[c.id for c in contributions]).not_erased())
    for field in FieldVersion.objects.filter(space_id=write.space.id, version=1):
        redactor.field(field.space_id, field.key)
    for model in record_models().values():
        going = theirs if model.declaration.erased_with_author else Q(space_id=write.space.id)
        for records in sql.in_batches(model.objects.filter(going).not_erased()):
            redactor.records(records)
    redactor.finish()
    _close_account(write, account, own, alone_in)
    return Done(id=account.id)


def _erase_experiences(redactor: Redactor, experiences: list[Experience], own: set[str]) -> None:
    copies = experiences
    while copy_ids := list(Share.objects.filter(experience__in=copies).values_list("copy_id", flat=True)):
        copies = list(Experience.objects.filter(id__among=set(copy_ids) - {one.id for one in experiences}))
        experiences = experiences + copies
    revisions = list(Revision.objects.filter(experience__in=experiences).values_list("subject_id", "receipt_id"))
    subject_ids, receipts = {id for id, _ in revisions}, {receipt for _, receipt in revisions}
    citable = redactor.experiences(experiences)
    Share.objects.filter(experience__in=experiences).update(ended=True)

    holders = list(Citation.objects.filter(cited_id__among=citable).values_list("holder_id", flat=True))
    citing = list(Stance.objects.filter(id__among=holders))
    redactor.records(Contribution.objects.filter(id__among=holders, author_id__within=own))
    claims = _resting_on_nothing({stance.claim_id for stance in citing}, own)
    subject_ids |= {claim.target for claim in claims if claim.kind == RELATION_KIND}
    subjects = _unused_subjects(Subject.objects.filter(id__among=subject_ids, author_id__within=own), own, claims)
    gone = [subject.id for subject in subjects]
    claims += Claim.objects.filter(about__among=gone, kind=CLASSIFICATION_KIND).exclude(id__in=[c.id for c in claims])
    type_ids = {claim.target for claim in claims if claim.kind == CLASSIFICATION_KIND}

    mine = [stance for stance in citing if stance.author_id in own]
    made_from = _made_from_evidence(mine)
    mine = [stance for stance in mine if stance.id in made_from]
    supported = _with_other_evidence(stance.id for stance in mine)
    redactor.stances([stance for stance in mine if stance.id in supported])
    on_erased = Stance.objects.filter(
        question_id__among={claim.question_id for claim in claims},
        claim_id__within=[claim.id for claim in claims],
        author_id__within=own,
    )
    redactor.stances([*on_erased, *(stance for stance in mine if stance.id not in supported)], **WITHDRAWN)
    redactor.claims(claims)
    redactor.subjects(subjects)
    _erase_what_it_added_to(redactor, subject_ids - set(gone), receipts)
    lineage = Lineage(type_ids)
    on_path = SubjectType.objects.filter(id__among=type_ids.union(*map(lineage.ancestors, type_ids)))
    # A type that was added by itself is vocabulary, and stays. One that came with an experience goes with the last.
    came_with_one = on_path.filter(Exists(LedgerEntry.objects.filter(id=OuterRef("receipt_id"), operation__in=SAVES)))
    _erase_unused_types(redactor, came_with_one, own)


def _made_from_evidence(stances: Sequence[Stance]) -> set[str]:
    """A stance that was taken first, and given a citation only later, does not rest on that."""
    citations = Citation.objects.filter(holder_id__among=[stance.id for stance in stances])
    made_with = set(citations.values_list("holder_id", "receipt_id"))
    return {stance.id for stance in stances if (stance.id, stance.receipt_id) in made_with}


def _with_other_evidence(stance_ids: Iterable[str]) -> set[str]:
    """Those that cite something which is not erased. A deleted experience counts: it can come back."""
    erased = Experience.objects.filter(id=OuterRef("cited_id")).erased()
    blank = Assessment.objects.filter(id=OuterRef("cited_id")).erased()
    citations = Citation.objects.filter(~Exists(erased), ~Exists(blank), holder_id__among=list(stance_ids))
    return set(citations.values_list("holder_id", flat=True))


def _resting_on_nothing(claim_ids: set[str], own: set[str]) -> list[Claim]:
    """Claims made from erased evidence that nobody backs with other evidence, or came to by themselves."""
    claims = list(Claim.objects.filter(id__among=claim_ids, author_id__within=own).not_erased())
    stances = defaultdict(list)
    for stance in Stance.objects.filter(question_id__among={claim.question_id for claim in claims}).order_by("id"):
        stances[stance.claim_id].append(stance)
    every = [stance for group in stances.values() for stance in group]
    citing, supported = _made_from_evidence(every), _with_other_evidence(stance.id for stance in every)
    return [
        claim
        for claim in claims
        if stances[claim.id][0].id in citing
        and not any(
            stance.id in supported or (stance.blind and stance.author_id not in own and stance.id not in citing)
            for stance in stances[claim.id]
            if stance.position == AGREE
        )
    ]


def _unused_subjects(subjects: RecordQuerySet, own: set[str], going: Sequence[Claim] = ()) -> list[Subject]:
    """A type that one of the person's own AIs gave does not keep a subject."""
    told_of = Experience.objects.filter(subject=OuterRef("id")).not_erased()
    claims = Claim.objects.exclude(id__within=[claim.id for claim in going])
    foreign = Stance.objects.filter(question=OuterRef("question"), claim=OuterRef("id")).exclude(author_id__within=own)
    keeping = claims.filter(~Q(kind=CLASSIFICATION_KIND) | Exists(foreign.filter(blind=True)), about=OuterRef("id"))
    unused = subjects.filter(~Exists(told_of), ~Exists(keeping), ~Exists(claims.filter(toward=OuterRef("id"))))
    return list(unused.not_erased())


def _erase_what_it_added_to(redactor: Redactor, subject_ids: set[str], receipts: set[str]) -> None:
    """Aliases and identifiers that came with the experience, on subjects that stay."""

    def added(model: Any, column: str) -> Any:
        rows = model.objects.filter(receipt_id__within=receipts, **{f"{column}__among": subject_ids})
        came_too = Experience.objects.filter(subject=OuterRef(column), receipt_id=OuterRef("receipt_id"))
        return rows.filter(~Exists(came_too.not_erased()))

    aliases = added(SubjectName, "named_id").filter(canonical=False)
    redactor.subject_parts(list(aliases), list(added(Identifier, "subject_id")))


def _erase_unused_types(redactor: Redactor, types: RecordQuerySet, own: set[str]) -> None:
    """From the leaves up, until what is left is in use."""
    used = Claim.objects.filter(toward=OuterRef("id"))
    related = Claim.objects.filter(about=OuterRef("id")).exclude(kind=TYPE_EDGE.name, author_id__within=own)
    while unused := list(types.filter(~Exists(used), ~Exists(related), author_id__within=own).not_erased()):
        edges = Stance.objects.filter(question__about__among=[one.id for one in unused], author_id__within=own)
        redactor.records(edges)
        redactor.types(unused)


def _erase_assertions(redactor: Redactor, theirs: Q, own: set[str], personal_id: str) -> None:
    for stances in sql.in_batches(Stance.objects.filter(theirs).select_related("claim")):
        nameless = {"source_model": "", "family": "", "confidence": None}
        redactor.stances([s for s in stances if s.claim.kind in ABOUT_SUBJECTS], **WITHDRAWN, **nameless)
        redactor.stances([s for s in stances if s.claim.kind not in ABOUT_SUBJECTS], **nameless)
    backed = Stance.objects.filter(question=OuterRef("question"), claim=OuterRef("id"), position=AGREE, blind=True)
    unbacked = Q(~Exists(backed), kind__in=ABOUT_SUBJECTS) | Q(space_id=personal_id)
    for claims in sql.in_batches(Claim.objects.filter(theirs, unbacked).not_erased()):
        redactor.claims(claims)
    for subjects in sql.in_batches(Subject.objects.filter(theirs).not_erased()):
        shared = Subject.objects.filter(id__among=[one.id for one in subjects if one.space_id != personal_id])
        redactor.subjects([one for one in subjects if one.space_id == personal_id] + _unused_subjects(shared, own))
    # In a team the person's `me` goes by their name, so it goes even if others have built on it.
    selves = [me_id(space_id, redactor.write.principal.account_id or "") for space_id in redactor.write.parts]
    redactor.subjects(list(Subject.objects.filter(id__among=selves).not_erased()))
    redactor.subject_parts(
        list(SubjectName.objects.filter(theirs, canonical=False).not_erased()),
        list(Identifier.objects.filter(space_id=personal_id).not_erased()),
    )
    for types in sql.in_batches(SubjectType.objects.filter(space_id=personal_id).not_erased()):
        redactor.types(types)
    redactor.records(TypeName.objects.filter(theirs, canonical=False).not_erased())
    _erase_unused_types(redactor, SubjectType.objects.all(), own)


def _close_account(write: Write, account: Account, own: set[str], alone_in: set[str]) -> None:
    for team in Space.objects.filter(memberships__account=account, kind=Space.Kind.TEAM).exclude(id__in=alone_in):
        staying = team.memberships.exclude(account=account)
        Membership.objects.filter(id=staying.order_by("-is_owner", "id")[0].id).update(is_owner=True)
    Space.objects.filter(id__in=alone_in, kind=Space.Kind.TEAM).update(name=ERASED_TEXT)
    for model in (RefreshToken, AccessToken, Grant, SocialAccount):
        model.objects.filter(user=account).delete()
    for rows in (account.keys, account.memberships, LoginLink.objects.filter(account=account)):
        rows.all().delete()
    Invitation.objects.filter(invited_by=account).delete()
    for model in (OAuthConsent, Call, Sighting, Replay):
        model.objects.filter(connection_id__in=own).delete()
    LedgerDetail.objects.filter(connection_id__among=own).update(connection_id="", source_model="")
    Connection.spaces.through.objects.filter(connection_id__in=own).delete()
    account.connections.update(label=ERASED_TEXT, revoked_at=write.now)
    # `counted` is left as it is, or the commons would lose the vocabulary that this account gave it.
    account.name, account.username = ERASED_TEXT, f"erased-{secrets.token_hex(8)}"
    account.is_active = account.is_staff = account.is_superuser = account.trusted = False
    account.last_login = None
    account.save()
