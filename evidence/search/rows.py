"""The search rows that the records call for.

An experience's row has its subject's own name, context and types. The subject's other names and its place are on the
subject's row, marked as inherited, so that giving one changes one row however many experiences there are.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from evidence.models import Experience, SearchRow
from evidence.queries import aware
from evidence.search import queries
from evidence.search.queries import SubjectPart
from testgraph.kernel.models import ERASED_TEXT
from testgraph.kernel.moments import days_of, moment_of
from testgraph.kernel.principal import COMMONS_ID
from testgraph.kernel.text import digest
from testgraph.textindex.analyser import text_terms
from testgraph.textindex.meaning.passages import Passage, first_piece, text_passages
from testgraph.textindex.models import Vector

DATA_SETS = ("import/uci_recipe_reviews",)
INHERITED = "="  # starts a term that counts for the subject's experiences. No text has such a term.


class Heading(NamedTuple):
    """What an experience's row has of its subject."""

    terms: list[str]
    title: str  # what its text is embedded under. It holds no claim, so that a hit on the text reveals none.
    digest: str

    @classmethod
    def of(cls, parts: list[SubjectPart]) -> "Heading":
        own = [part for part in parts if part.is_its_own or part.kind == "type"]
        terms, title = _terms(own), _title(own)
        return cls(terms, title, digest(terms, title)[:16])


class Parts:
    """Of some subjects: for one space, or else for all."""

    def __init__(self, subject_ids: Collection[str], space_id: str = "", *, only_for_headings: bool = False) -> None:
        self._found: dict[str, dict[str, list[SubjectPart]]] = defaultdict(lambda: defaultdict(list))
        self._headings: dict[tuple[str, str], Heading] = {}
        spaces = {space_id, COMMONS_ID} if space_id else ()
        for part in queries.subject_parts(subject_ids, spaces, of_merged=not only_for_headings):
            if part.kind != "type" or part.text != ERASED_TEXT:
                self._found[part.subject_id][part.space_id].append(part)

    def spaces_of(self, subject_id: str) -> set[str]:
        return {space_id for space_id, parts in self._found[subject_id].items() if parts}

    def known_in(self, space_id: str, subject_id: str) -> list[SubjectPart]:
        found = (part for id in {space_id, COMMONS_ID} for part in self._found[subject_id][id])
        return sorted(found, key=lambda part: part.id)

    def heading(self, space_id: str, subject_id: str) -> Heading:
        if (space_id, subject_id) not in self._headings:
            self._headings[space_id, subject_id] = Heading.of(self.known_in(space_id, subject_id))
        return self._headings[space_id, subject_id]


def type_term(type_id: str) -> str:
    """No text has this term, so no query can ask for it directly."""
    return f"@{type_id}"


def fact_terms(content: str) -> list[str]:
    return text_terms(_fact_text(content))


def wanted_rows(experience_ids: Iterable[str], subject_ids: Iterable[str], space_id: str = "") -> list[SearchRow]:
    """The rows that these experiences and these canonical subjects should have, in one space or else in all."""
    subject_ids = set(subject_ids)
    experiences = [one for one in queries.experiences_to_index(experience_ids) if space_id in ("", one.space_id)]
    parts = Parts(subject_ids | {one.subject_id for one in experiences}, space_id)
    rows = [_experience_row(one, parts.heading(one.space_id, one.subject_id)) for one in experiences]
    subjects = queries.subjects_to_index(subject_ids)
    told_in = _where_public_ones_are_told(subjects, parts, space_id)
    for subject in subjects:
        spaces = {space_id} if space_id else {subject.space_id, *parts.spaces_of(subject.id), *told_in[subject.id]}
        for id in sorted(spaces):
            is_told = subject.has_experiences if id == subject.space_id else id in told_in[subject.id]
            rows += _subject_row(subject, id, parts.known_in(id, subject.id), is_told=is_told)
    for row in rows:
        row.passages_digest = digest([(passage.part, passage.digest) for passage in row.passages])
    return rows


def _where_public_ones_are_told(subjects: list[queries.SubjectRow], parts: Parts, space_id: str) -> dict[str, set[str]]:
    """The other spaces that have experiences of each subject of the commons, if they could inherit anything."""
    told_in: dict[str, set[str]] = defaultdict(set)
    public = [one.id for one in subjects if one.space_id == COMMONS_ID != space_id]
    if not public:
        return told_in
    live = Experience.objects.filter(deleted=False)
    if space_id:
        for id in (id for id in public if _inherited(parts.known_in(space_id, id))):
            if live.filter(subject__canonical_id=id, space_id__within=[space_id]).exists():
                told_in[id].add(space_id)
    else:
        told = live.filter(subject__canonical_id__among=public)
        for id, its_space_id in told.values_list("subject__canonical_id", "space_id").distinct():
            told_in[id].add(its_space_id)
    return told_in


def _experience_row(experience: queries.ExperienceRow, heading: Heading) -> SearchRow:
    dated = aware(experience.experienced_at or experience.created_at)
    first_day, last_day = days_of(experience.date or moment_of(dated))
    row = SearchRow(
        id=experience.id,
        space_id=experience.space_id,
        subject_id=experience.subject_id,
        is_subject=False,
        listed=True,
        account_id=experience.account_id or "",
        rating=experience.rating or 0.0,
        rater=_rater(experience),
        dated=dated,
        first_day=first_day.isoformat(),
        last_day=last_day.isoformat(),
        saved=aware(experience.created_at),
        heading=heading.digest,
        terms=" ".join([*heading.terms, *text_terms(experience.text)]),
    )
    row.passages = text_passages(heading.title, experience.text)
    return row


def _rater(experience: queries.ExperienceRow) -> str:
    """A person's AIs and imports are one rater. A data set is many people, so no rating in it replaces another."""
    is_import = experience.source_model.startswith("import/")
    if not experience.rating or experience.source_model in DATA_SETS or (is_import and not experience.account_id):
        return ""
    return experience.account_id or experience.author_id


def _subject_row(
    subject: queries.SubjectRow, space_id: str, known: list[SubjectPart], *, is_told: bool
) -> Iterator[SearchRow]:
    """One if the space adds something to the subject, or if it is its own and no experience there stands for it."""
    if not any(part.text for part in known if part.kind == "name"):  # erasure left nothing to find it by
        return
    added = [part for part in known if part.space_id == space_id]
    claims = [part for part in added if part.kind in ("fact", "type")]
    facts = [part for part in claims if part.kind == "fact"]
    is_listed = space_id == subject.space_id and not subject.has_experiences
    is_worded = bool(facts or is_listed or (added and space_id != subject.space_id))
    inherited = _inherited(known) if is_told else []
    # With only a type or inherited terms, the row holds those and the type's vector, and is never a hit itself.
    if not (is_worded or claims or inherited):
        return
    terms = [*_terms(known), *(term for part in facts for term in fact_terms(part.text))] if is_worded else []
    day = subject.created_at.date().isoformat()
    row = SearchRow(
        id=digest(space_id, subject.id),
        space_id=space_id,
        subject_id=subject.id,
        is_subject=True,
        listed=is_listed,
        account_id=subject.account_id or "",
        rating=0.0,
        dated=aware(subject.created_at),
        first_day=day,
        last_day=day,
        saved=aware(subject.created_at),
        terms=" ".join([*terms, *inherited]),
    )
    row.passages = [_claim_passage(part) for part in claims]
    if is_listed:
        row.passages += text_passages("", _title(known))
    yield row


def _terms(parts: list[SubjectPart]) -> list[str]:
    """Of names, contexts and places, and the types' ids."""
    texts = dict.fromkeys(part.text for part in parts if part.kind not in ("fact", "type"))
    type_terms = dict.fromkeys(type_term(part.type_id) for part in parts if part.kind == "type")
    return [*chain.from_iterable(map(_name_terms, texts)), *type_terms]


@lru_cache(maxsize=5_000)
def _name_terms(name: str) -> tuple[str, ...]:
    """A subject's row is made again for each new name, with all its others."""
    return tuple(text_terms(name))


def _inherited(parts: list[SubjectPart]) -> list[str]:
    others = [part for part in parts if not part.is_its_own and part.kind not in ("fact", "type")]
    return [INHERITED + term for term in dict.fromkeys(_terms(others))] if others else []


def _title(parts: list[SubjectPart]) -> str:
    return ", ".join(dict.fromkeys(part.text for part in parts if part.kind in ("name", "context") and part.text))


def _claim_passage(part: SubjectPart) -> Passage:
    """It lacks the subject's name, so that asking about the subject does not bring up all that is claimed of it."""
    if part.kind == "type":  # renaming a type tells no row, so the digest is of its id
        return Passage(Vector.Kind.LABEL, part.id, part.text, digest(part.type_id))
    text = first_piece(_fact_text(part.text))
    return Passage(Vector.Kind.STATEMENT, part.id, text, digest(text))


def _fact_text(content: str) -> str:
    fact = json.loads(content)
    return f"{fact['name'].replace('_', ' ')}: {' '.join(_words_in(fact['value']))}"


def _words_in(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _words_in(item)
    elif value is not None:
        yield str(value)
