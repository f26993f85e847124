"""Subjects that may be the one meant. They are offered, and never merged unasked."""

from collections.abc import Iterable, Iterator

from django.db.models import Q

from deliberation.models import Claim
from evidence import me, queries
from evidence.known import Known, SubjectSummary, known_me
from evidence.models import LOCATED_IN, MERGE_KIND, RELATION_KIND, Subject, SubjectName
from testgraph.kernel.context import Read, Write
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.text import name_key
from testgraph.textindex.names import LookAlike, look_alikes


class SubjectCandidate(SubjectSummary):
    why: str
    similarity: float | None = None
    matched_name: str | None = None


def merge_candidates(write: Write, name: str, leave_out: Iterable[str]) -> list[SubjectCandidate]:
    """The subjects that a new one may well duplicate."""
    return near_matches(write, name, leave_out=leave_out, at_least=0.45, most=3, to_merge=True)


def near_matches(
    read: Read,
    name: str,
    *,
    leave_out: Iterable[str] = (),
    at_least: float = 0.3,
    most: int = 5,
    to_merge: bool = False,
) -> list[SubjectCandidate]:
    spaces = {read.space.id, COMMONS_ID} if isinstance(read, Write) else read.principal.visible
    skipped = set(leave_out)
    alike = [
        match for match in look_alikes(SubjectName, spaces, name, at_least=at_least) if match.named_id not in skipped
    ]
    if to_merge:
        alike = _without_namesakes(alike, skipped, spaces)
    offered: dict[str, SubjectCandidate] = {}
    for match, subject in _with_subjects(alike, most):
        if subject.canonical_id not in skipped and subject.canonical_id not in offered:
            offered[subject.canonical_id] = SubjectCandidate(
                id=subject.canonical_id,
                name=subject.canonical_name,
                context=subject.context or None,
                space=read.space_name(subject.canonical_space_id),
                why=match.why,
                similarity=match.similarity,
                matched_name=match.text if match.text != subject.canonical_name else None,
            )
        if len(offered) == most:
            break
    return list(offered.values())


def _with_subjects(alike: list[LookAlike], most: int) -> Iterator[tuple[LookAlike, queries.MergedSubject]]:
    """The first few are enough, unless some of them are merged."""
    for some in (alike[:most], alike[most:]):
        subjects = {row.id: row for row in queries.merged_subjects(match.named_id for match in some)}
        yield from ((match, subjects[match.named_id]) for match in some)


def candidates_for_saved(write: Write, subject: Known, *, is_new: bool) -> list[SubjectCandidate]:
    if subject.id == me.me_id(write.space.id, write.principal.account_id or ""):
        return other_selves(write, subject)
    if not is_new:
        return []
    similar = merge_candidates(write, subject.name, [subject.id])
    return the_person(write, subject.name, subject.context) + similar


def the_person(read: Read, name: str, context: str = "") -> list[SubjectCandidate]:
    """`me`, if the name is the account's."""
    account_id, home = read.principal.account_id, me.home_of(read)
    if context or not account_id or home is None or name_key(name) not in me.account_names(read.principal):
        return []
    myself = known_me(home, account_id)
    why = "the account's name: this may be the person themselves"
    return [SubjectCandidate(id=myself.canonical_id, name=myself.name, space=home.name, why=why)]


def other_selves(read: Read, myself: Known) -> list[SubjectCandidate]:
    """Subjects stored under a name for the person, until a merge with `me` has been proposed."""
    keys = me.account_names(read.principal) | {me.ME}
    if read.principal.visible[myself.space_id].kind == "personal":
        keys |= me.PERSONAL_NAMES
    found = {
        row.canonical_id: row
        for row in queries.subjects_by_name(keys, [myself.space_id])
        if row.space_id == myself.space_id and not row.context and row.canonical_id != myself.canonical_id
    }
    if not found:
        return []
    merges = Claim.objects.filter(Q(about=myself.id) | Q(toward=myself.id), kind=MERGE_KIND)
    considered = {id for pair in merges.values_list("topic", "target") for id in pair}
    others = Subject.objects.filter(id__among=found.keys() - considered).order_by("id")[:5]
    why = "stored under a name for the person"
    return [SubjectCandidate(id=one.id, name=one.name, space=read.space_name(one.space_id), why=why) for one in others]


def _without_namesakes(alike: list[LookAlike], new_ids: set[str], spaces: Iterable[str]) -> list[LookAlike]:
    """The Lisbon Half Marathon is named after Lisbon: a name within another is most of it, and not a place's."""
    within = {match.named_id for match in alike if match.shared_share}
    if not within:
        return alike
    located = Claim.objects.filter(kind=RELATION_KIND, term=LOCATED_IN, holds=True, space_id__within=spaces)
    places = set(located.filter(toward__among=within | new_ids).values_list("toward", flat=True).distinct())
    return [
        match
        for match in alike
        if not match.shared_share or (match.shared_share >= 0.5 and not places & {match.named_id, *new_ids})
    ]
