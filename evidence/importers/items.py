"""What a file can hold, whatever its format."""

from dataclasses import dataclass, field
from typing import Any

from evidence.models import Experience
from evidence.recording import NewExperience
from evidence.subjects import Mention
from testgraph.kernel.importing.running import Entry
from testgraph.kernel.text import digest, name_key, predicate_key


@dataclass(frozen=True)
class Imported:
    """An experience that an earlier import made. `said` is what its source last said, without later corrections."""

    experience: Experience
    said: dict[str, Any]
    replaced: list[dict[str, Any]]  # what its source said before that


class Matching:
    """How to tell that a review is a newer version of an imported one. By itself: its reference is the same."""

    family: str | None = None  # the start of the references of the subject's other experiences that it may be
    revises = True

    def older_version(self, review: "Review", earlier: list[Imported], sources: set[str]) -> Imported | None:
        """`sources` names the files that this one is known to be a newer export of."""
        return next((one for one in earlier if one.experience.source_ref == review.experience.source_ref), None)

    def keeps_words(self, review: "Review", older: Imported) -> bool:
        """Whether the review is from a file that leaves the words out, which does not mean that they are gone."""
        return False

    def is_implied(self, review: "Review", earlier: list[Imported]) -> bool:
        """Whether it would add nothing to the others."""
        return False


class Unchanging(Matching):
    """Its reference is a digest of what it says, or its source never edits it."""

    revises = False


SAME_REFERENCE, UNCHANGING = Matching(), Unchanging()


@dataclass(frozen=True)
class Review:
    experience: NewExperience
    subject_type: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)  # about the row rather than its subject
    matching: Matching = UNCHANGING
    older_ref: str = ""  # the reference that an earlier release gave the same row
    links: tuple[tuple[str, Mention], ...] = ()
    aliases: tuple[str, ...] = ()
    is_whole: bool = False  # a fact or a link that a newer version leaves out is withdrawn
    is_private: bool = False


@dataclass(frozen=True)
class Thing:
    subject: Mention
    subject_type: str = ""


@dataclass(frozen=True)
class Link:
    source: Mention
    relation: str
    target: Mention


Item = Review | Thing | Link


def entry_for(row: int, item: Item) -> Entry[Item]:
    if isinstance(item, Review):
        return Entry(row, item.experience.source_ref, item, len(item.experience.text) + len(str(item.experience.facts)))
    if isinstance(item, Thing):
        return Entry(row, digest(_key(item.subject), name_key(item.subject_type)), item)
    return Entry(row, digest(_key(item.source), predicate_key(item.relation), _key(item.target)), item)


def title(name: str, context: str = "", **identifiers: str) -> Mention:
    """Nobody is at hand to say that a row without a context means a namesake that has one."""
    known = {scheme: value for scheme, value in identifiers.items() if value}
    return Mention(name, context, known, only_without_context=not context, is_a_title=True)


def _key(mention: Mention) -> list[Any]:
    return [name_key(mention.name), name_key(mention.context), mention.identifiers]
