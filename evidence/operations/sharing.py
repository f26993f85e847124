"""The one way across spaces: a copy of an experience's text, rating, subject name and type path."""

from typing import Any

from django.conf import settings
from django.urls import reverse
from pydantic import Field

from accounts.models import Membership
from deliberation.models import Claim
from evidence.me import ME, me_id
from evidence.models import CLASSIFICATION_KIND, Experience, Revision, Share, Subject
from evidence.recording import NewExperience, record_experiences
from evidence.revising import revise
from evidence.subjects import Mention, find_or_create_subjects
from taxonomy.graph import path_names
from taxonomy.paths import place_path
from testgraph.kernel import sql
from testgraph.kernel.context import Read, Write
from testgraph.kernel.errors import Code, Refusal, not_found
from testgraph.kernel.links import url_of
from testgraph.kernel.operation import operation
from testgraph.kernel.principal import COMMONS, COMMONS_ID, SpaceRef
from testgraph.kernel.schema import Id, Input, Name, Output, OutputWithNulls, WriteInput, WriteOutput
from testgraph.kernel.spaces import nearest
from testgraph.kernel.text import digest, name_key

COPIED = ("text", "origin", "rating", "deleted")


class Copy(OutputWithNulls):
    """All that leaves the space."""

    subject: str
    text: str
    origin: str
    rating: float | None
    type_path: list[str]


class ShareInput(WriteInput):
    id: Id
    to_space: Name = Field(description="A team, or commons")


class Shared(WriteOutput):
    status: str
    share_id: str
    approval_url: str | None = None
    experience_id: str | None = Field(None, description="Of the copy")
    url: str | None = None


class ShareRef(Input):
    id: Id


class ShareDecision(WriteInput):
    id: Id
    version: str = ""


class SharePreview(Output):
    experience_id: str
    to_space: str
    public: bool
    copy_id: str
    ended: bool
    copy_is_behind: bool
    content: Copy
    version: str


def _space_of_experience(read: Read, args: ShareInput) -> str:
    return read.get(Experience, args.id).space_id


def _space_of_share(read: Read, args: ShareDecision) -> str:
    return read.get(Share, args.id).space_id


@operation("Share an experience", space_of=_space_of_experience)
def share_experience(write: Write, args: ShareInput) -> Shared:
    """Copies an experience's text, rating, subject name and type path, and nothing else, to another space. For the
    commons, or a space that you may not write to, it returns an approval_url to give to the person."""
    experience = write.get(Experience, args.id)
    if experience.deleted:
        raise not_found("experience")
    if experience.author.account_id != write.principal.account_id:
        raise Refusal(Code.FORBIDDEN, "Only the person who told an experience, or their AIs, can share it.")
    target = _target(write, args.to_space)
    if target.id == experience.space_id:
        raise Refusal(Code.INVALID_INPUT, "The experience is in that space already.")
    share = experience.shares.filter(to_space_id=target.id, ended=False).first()
    share = share or write.create(Share, experience_id=experience.id, to_space_id=target.id)
    if not share.copy_id and _needs_no_approval(write, target.id):
        _deliver(write, share)
    return _shared(share)


@operation("Preview a share", audience="person")
def preview_share(read: Read, args: ShareRef) -> SharePreview:
    share = _own_share(read, args.id)
    content = _copy_of(read, share.experience)
    return SharePreview(
        experience_id=share.experience_id,
        to_space=read.principal.find_space(share.to_space_id).name,
        public=share.to_space_id == COMMONS_ID,
        copy_id=share.copy_id,
        ended=share.ended,
        copy_is_behind=bool(_unapproved(share)),
        content=content,
        version=digest(content.model_dump()),
    )


@operation("Approve a share", audience="person", space_of=_space_of_share)
def approve_share(write: Write, args: ShareDecision) -> Shared:
    share = _own_share(write, args.id)
    write.principal.writable_space(share.to_space_id)
    if share.ended or share.experience.deleted:
        raise Refusal(Code.CONFLICT, "This share was declined, or its experience deleted.")
    if args.version != digest(_copy_of(write, share.experience).model_dump()):
        raise Refusal(Code.CONFLICT, "The experience changed after this page loaded. Read it again.")
    if not share.copy_id:
        _deliver(write, share)
    elif revisions := _unapproved(share):
        changes = {name: getattr(share.experience.current, name) for name in COPIED}
        _revise_copy(write, share, changes, moved=any(revision.moves_claims for revision in revisions))
    return _shared(share)


@operation("Decline a share or take it back", audience="person", space_of=_space_of_share)
def end_share(write: Write, args: ShareDecision) -> Shared:
    share = _own_share(write, args.id)
    if share.copy_id and not share.ended:
        there = write.also_in(share.to_space_id)
        if revise(there, copy := Experience.objects.get(id=share.copy_id), reason="Taken back", deleted=True):
            update_copies(there, copy)
    share.ended = True
    sql.update([share], ["ended"])
    return _shared(share)


def update_copies(write: Write, original: Experience, *, relayed: bool = False) -> None:
    """A deletion follows at once. Any other change follows only where this caller could have shared it unasked."""
    said = original.current
    for share in original.shares.filter(ended=False).exclude(copy_id=""):
        if said.deleted:
            _revise_copy(write, share, {"deleted": True})
        elif not relayed and _needs_no_approval(write, share.to_space_id):
            before = original.revisions.get(number=said.number - 1)
            changes = {name: getattr(said, name) for name in COPIED if getattr(said, name) != getattr(before, name)}
            _revise_copy(write, share, changes, moved=said.subject_id != before.subject_id)
        elif _unapproved(share):
            write.notes.append(f"Its shared copy is unchanged until the person approves this at {_page_of(share)}")


def _needs_no_approval(write: Write, space_id: str) -> bool:
    return space_id != COMMONS_ID and space_id in write.principal.spaces


def _unapproved(share: Share) -> list[Revision]:
    """The original's revisions that have not reached the copy, if they leave it different."""
    if not share.copy_id or share.ended or share.experience.deleted:
        return []
    original, copied = share.experience, Experience.objects.get(id=share.copy_id).current
    if copied.taken_down or copied.is_erased:
        return []
    later = list(original.revisions.filter(created_at__gt=copied.created_at))
    differs = any(getattr(original.current, name) != getattr(copied, name) for name in COPIED)
    return later if differs or any(revision.moves_claims for revision in later) else []


def _revise_copy(write: Write, share: Share, changes: dict[str, Any], *, moved: bool = False) -> None:
    there = write.also_in(share.to_space_id)
    original, copy = share.experience, Experience.objects.get(id=share.copy_id)
    if copy.current.taken_down or copy.is_erased:
        return
    if moved:
        [subject], _ = find_or_create_subjects(there, [_mention(_subject_of(original), original.author.account_id)])
        changes = changes | {"subject_id": subject.id}
    if revise(there, copy, **changes):
        update_copies(there, copy)


def _page_of(share: Share) -> str:
    return settings.BASE_URL + reverse("share", args=[share.id])


def _target(write: Write, name_or_id: str) -> SpaceRef:
    """Any space of the person's, including those that this connection was not given."""
    key = name_key(name_or_id)
    memberships = Membership.objects.filter(account_id=write.principal.account_id or "").select_related("space")
    spaces = [COMMONS, *(SpaceRef(m.space.id, m.space.kind, m.space.name) for m in memberships)]
    found = [space for space in spaces if key in (space.id, name_key(space.name))]
    if len(found) > 1:
        raise Refusal(Code.AMBIGUOUS, "Several spaces have that name. Give the id.")
    return found[0] if found else write.principal.find_space(name_or_id)


def _own_share(read: Read, share_id: str) -> Share:
    share = read.get(Share, share_id)
    if share.experience.author.account_id != read.principal.account_id:
        raise not_found("share")
    return share


def _subject_of(experience: Experience) -> Subject:
    return Subject.objects.get(id=experience.subject.canonical_id)


def _copy_of(read: Read, experience: Experience) -> Copy:
    subject = _subject_of(experience)
    said = experience.current
    leading = Claim.objects.filter(about=subject.id, kind=CLASSIFICATION_KIND, leads=True, holds=True)
    type_path = []
    if claims := nearest(leading.usable_in(experience.space_id), experience.space_id):
        read.show([claims[0].id])
        type_path = path_names(read, claims[0].toward)
    return Copy(subject=subject.name, text=said.text, origin=said.origin, rating=said.rating, type_path=type_path)


def _mention(subject: Subject, account_id: str | None) -> Mention:
    """A subject of the commons is the same everywhere. The person is `me` there too. Any other goes by its name."""
    if subject.id == me_id(subject.space_id, account_id or ""):
        return Mention(ME)
    return (
        Mention(subject.id)
        if subject.space_id == COMMONS_ID
        else Mention(subject.name, only_without_context=True, is_a_title=True)
    )


def _deliver(write: Write, share: Share) -> None:
    copy = _copy_of(Read(write.principal), share.experience)
    there = write.also_in(share.to_space_id)
    given = NewExperience(
        subject=_mention(_subject_of(share.experience), write.principal.account_id),
        text=copy.text,
        origin=copy.origin,
        rating=copy.rating,
        subject_type=place_path(there, copy.type_path) if copy.type_path else None,
    )
    share.copy_id = record_experiences(there, [given])[0].experience.id
    sql.update([share], ["copy_id"])


def _shared(share: Share) -> Shared:
    if share.ended:
        return Shared(status="ended", share_id=share.id)
    if share.copy_id:
        return Shared(status="shared", share_id=share.id, experience_id=share.copy_id, url=url_of(share.copy_id))
    return Shared(
        status="awaiting_approval",
        share_id=share.id,
        approval_url=_page_of(share),
        next="Nothing is shared yet. Give approval_url to the person; they see exactly what would be copied.",
    )
