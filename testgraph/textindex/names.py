"""Names of things, and finding the ones that look alike."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db import models

from testgraph.kernel.context import Write
from testgraph.kernel.ids import KeyField
from testgraph.kernel.models import Record
from testgraph.kernel.records import Derived
from testgraph.kernel.text import MAX_KEY_LENGTH, name_key
from testgraph.textindex import queries
from testgraph.textindex.analyser import fold, name_terms, skeleton, text_terms
from testgraph.textindex.models import Indexed
from testgraph.textindex.ranking import rank
from testgraph.textindex.writing import add_to_index

SHORTLIST = 24


class NameRecord(Record, Indexed):
    """One name of the thing in the subclass's `named` column. Its newest canonical name is the one shown."""

    named_id: str

    text = models.CharField(max_length=300)
    canonical = models.BooleanField(default=False)
    key = KeyField(max_length=MAX_KEY_LENGTH, db_index=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.text


def derive_keys(names: list[Any]) -> None:
    for name in names:
        name.key = name_key(name.text)
        name.terms = " ".join(name_terms(name.text))


NAME_KEYS = Derived(("key", "terms"), derive_keys)


@dataclass(frozen=True)
class LookAlike:
    name_id: str
    named_id: str
    text: str
    similarity: float
    why: str


def add_names(write: Write, names: list[Any]) -> None:
    derive_keys(names)
    add_to_index(names)
    write.add(names)


def shown_names(model: Any, named_ids: Iterable[str]) -> dict[str, Any]:
    """The newest canonical name of each thing."""
    names = model.objects.filter(named_id__among=list(named_ids), canonical=True)
    return {name.named_id: name for name in names.order_by("created_at", "id")}


def look_alikes(model: type[NameRecord], space_ids: Iterable[str], name: str, *, at_least: float) -> list[LookAlike]:
    """The best-matching name of each similar thing, most similar first, then newest. Rare trigrams count for more."""
    terms = name_terms(name)
    ranking = rank(model, space_ids, dict.fromkeys([*terms, *name_terms(_singular(name))], True))
    if not (shortlist := ranking.best(SHORTLIST)):
        return []
    total = sum(ranking.weights[term] for term in terms)
    key = name_key(name)
    bare = skeleton(name)
    stems = sorted(text_terms(name))
    unqualified = sorted(text_terms(_unqualified(name)))
    wanted = set(terms)
    found = []
    for other in queries.names_at(model, shortlist):
        text = other.text
        held = other.terms.split()
        shared = wanted.intersection(held)
        recall = sum(ranking.weights[term] for term in shared) / total
        precision = len(shared) / len(held)
        similarity, why = 0.9 * (recall * precision) ** 0.5, "similar spelling"
        if other.key == key:
            similarity, why = 1.0, "same name"
        elif skeleton(text) == bare:
            similarity, why = 0.98, "same apart from punctuation, spacing or accents"
        elif _has_stems(text, stems):
            similarity, why = 0.95, "same words in another form or order"
        elif _has_stems(_unqualified(text), unqualified):
            similarity, why = 0.92, "same apart from a part in brackets"
        elif len(shared) in (len(terms), len(held)):
            ceiling = 0.92 if len(shared) == len(terms) else 0.78  # having all that was asked for counts for more
            if similarity > 0.4:
                similarity = (similarity + ceiling) / 2
            why = "one name contains the other"
        if similarity >= at_least:
            found.append(LookAlike(other.id, other.named_id, text, round(similarity, 3), why))
    best: dict[str, LookAlike] = {}
    for match in sorted(found, key=lambda match: (match.similarity, match.name_id), reverse=True):
        best.setdefault(match.named_id, match)
    return list(best.values())


def _has_stems(text: str, stems: list[str]) -> bool:
    folded = fold(text)
    may_have = all(stem[: max(len(stem) - 2, 2)] in folded for stem in stems)  # far cheaper than stemming
    return may_have and sorted(text_terms(text)) == stems


def _unqualified(name: str) -> str:
    return re.sub(r"(?<=.)[(（][^()（）]*[)）]\s*$", "", name)


def _singular(name: str) -> str:
    """Only to get "ferry" on the shortlist for "ferries". The stemmer decides whether they are one word."""
    return re.sub(r"e?s$", "", re.sub(r"ies$", "y", name.lower()))
