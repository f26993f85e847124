"""Names of things, and finding the ones that look alike."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from django.db import models

from testgraph.kernel import sql
from testgraph.kernel.context import Write
from testgraph.kernel.ids import KeyField
from testgraph.kernel.models import Record
from testgraph.kernel.records import Derived
from testgraph.kernel.text import MAX_KEY_LENGTH, name_key
from testgraph.textindex import queries
from testgraph.textindex.analyser import fold, name_terms, plain_terms, query_terms, skeleton, text_terms
from testgraph.textindex.corpus import Corpus
from testgraph.textindex.models import Indexed
from testgraph.textindex.scoring import rank
from testgraph.textindex.writing import add_to_index

SHORTLIST = 24
WORD_MARK = "="  # sets a name's words apart from its trigrams
MOST_FOR_SPELLING = 0.9
# A model number has a digit and is not a measure such as 1080p. Sharing one makes up this much of what spelling lacks.
_MODEL_NUMBER = re.compile(r"(?!\d{1,4}[a-z]{1,9}$)(?=.*\d)[a-z\d]{5,}")
_BRACKETS = re.compile(r"(?<=.)[(（][^()（）]*[)）]\s*$")
SAME_NUMBER, NUMBER_WITHIN = 0.45, 0.3
HAVING_ALL = 0.25


class NameRecord(Record, Indexed):
    """One name of the thing in the subclass's `named` column. Its newest canonical name is the one shown."""

    named_id: str
    found_by_words: ClassVar[bool] = False

    text = models.CharField(max_length=300)
    canonical = models.BooleanField(default=False)
    key = KeyField(max_length=MAX_KEY_LENGTH)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.text


def derive_keys(names: list[Any]) -> None:
    for name in names:
        name.key = name_key(name.text)
        words = dict.fromkeys(text_terms(name.text)) if name.found_by_words else ()
        name.terms = " ".join([*name_terms(name.text), *(WORD_MARK + word for word in words)])


NAME_KEYS = Derived(("key", "terms"), derive_keys)


@dataclass(frozen=True)
class LookAlike:
    name_id: str
    named_id: str
    text: str
    similarity: float
    why: str
    shared_share: float | None  # if one name is some of the other's words, the share of those that it has


def add_names(write: Write, names: list[Any]) -> None:
    derive_keys(names)
    with sql.together():
        add_to_index(names)
        write.add(names)


def shown_names(model: Any, named_ids: Iterable[str]) -> dict[str, Any]:
    """The newest canonical name of each thing."""
    names = model.objects.filter(named_id__among=list(named_ids), canonical=True)
    return {name.named_id: name for name in names.order_by("created_at", "id")}


def names_with_words(
    model: type[NameRecord], space_ids: Iterable[str], words: list[str], most: int
) -> list[tuple[str, set[str]]]:
    """The names that have any of these terms of a query: what each one names, and all its own such terms."""
    ranking = rank(Corpus(model, space_ids), {WORD_MARK + word: True for word in words}, keep=most)
    names = queries.names_at(model, ranking.best(most))
    return [
        (name.named_id, {word for word, can_match in query_terms(name.text).items() if can_match}) for name in names
    ]


def look_alikes(model: type[NameRecord], space_ids: Iterable[str], name: str, *, at_least: float) -> list[LookAlike]:
    """The best-matching name of each similar thing, most similar first, then newest."""
    corpus = Corpus(model, space_ids)
    terms = set(name_terms(name))
    ranking = rank(corpus, dict.fromkeys([*terms, *name_terms(_singular(name))], True), keep=SHORTLIST)
    others = queries.names_at(model, ranking.best(SHORTLIST))
    trigrams = {other.id: set(other.terms.partition(f" {WORD_MARK}")[0].split()) for other in others}
    numbers = _model_numbers(name)
    cosines = _cosines(corpus, terms, ranking.row_counts, trigrams, 0 if numbers else at_least)

    key = name_key(name)
    bare = skeleton(name)
    stems = sorted(plain_terms(name))
    unqualified = sorted(plain_terms(_unqualified(name)))
    found = []
    for other in others:
        similarity = MOST_FOR_SPELLING * cosines[other.id]
        why = "similar spelling"
        shared_share = None
        plain = _unqualified(other.text)
        if other.key == key:
            similarity, why = 1.0, "same name"
        elif skeleton(other.text) == bare:
            similarity, why = 0.98, "same apart from punctuation, spacing or accents"
        elif _has_stems(other.text, stems):
            similarity, why = 0.95, "same words in another form or order"
        elif (unqualified != stems or plain != other.text) and _has_stems(plain, unqualified):
            similarity, why = 0.92, "same apart from a part in brackets"
            if unqualified != stems:  # what was asked for in brackets may tell two products apart
                similarity += 0.02 * cosines[other.id]
        elif agreement := _number_agreement(numbers, other.text):
            similarity += agreement * (MOST_FOR_SPELLING - similarity)
            why = "same model number" if agreement == SAME_NUMBER else "similar model number"
        elif terms <= trigrams[other.id] or terms >= trigrams[other.id]:
            why = "one name contains the other"
            shared_share = _shared_share(name, other.text)
            if terms <= trigrams[other.id]:  # having all that was asked for counts for more
                similarity += HAVING_ALL * (MOST_FOR_SPELLING - similarity)
        if similarity >= at_least:
            found.append(LookAlike(other.id, other.named_id, other.text, round(similarity, 3), why, shared_share))
    best: dict[str, LookAlike] = {}
    for match in sorted(found, key=lambda match: (match.similarity, match.name_id), reverse=True):
        best.setdefault(match.named_id, match)
    return list(best.values())


def _cosines(
    corpus: Corpus, terms: set[str], row_counts: dict[str, int], others: dict[str, set[str]], at_least: float
) -> dict[str, float]:
    """Between the trigrams of one name and of each other one. Rare trigrams count for more, in both names."""
    squares = {term: _squared_rarity(corpus.rows, row_counts.get(term, 0)) for term in terms}

    def weight(trigrams: set[str]) -> float:
        return math.fsum(map(squares.__getitem__, trigrams))

    own = weight(terms) or 1
    shared = {id: weight(terms & trigrams) for id, trigrams in others.items()}
    # Counting the other name's remaining trigrams takes a query, and can only lower its cosine.
    hopeful = [id for id in others if MOST_FOR_SPELLING * math.sqrt(shared[id] / own) >= at_least]
    remaining = set().union(*(others[id] for id in hopeful)) - terms
    counts = corpus.row_counts(remaining)
    squares |= {term: _squared_rarity(corpus.rows, counts[term]) for term in remaining}
    return dict.fromkeys(others, 0.0) | {id: shared[id] / math.sqrt(own * weight(others[id]) or 1) for id in hopeful}


def _squared_rarity(rows: int, holding: int) -> float:
    return (1 + math.log((1 + rows) / (1 + holding))) ** 2


def _model_numbers(name: str) -> set[str]:
    return {word for word in map(skeleton, name.split()) if _MODEL_NUMBER.fullmatch(word)}


def _number_agreement(numbers: set[str], other: str) -> float:
    """A catalogue may add a suffix for the colour, or write the number in two parts."""
    if not numbers:
        return 0
    others = _model_numbers(other)
    if numbers & others:
        return SAME_NUMBER
    bare = skeleton(other)
    if any(number in bare or number.startswith(tuple(others)) for number in numbers):
        return NUMBER_WITHIN
    return 0


def _shared_share(name: str, other: str) -> float | None:
    """None if the shorter name has a number in it, such as a model's, which singles a thing out."""
    if name.partition(",")[0] == other.partition(",")[0]:  # as in "Lisbon, Portugal"
        return None
    shorter, longer = sorted((name.split(), other.split()), key=len)
    if len(shorter) == len(longer) or any(character.isdigit() for character in "".join(shorter)):
        return None
    return len(shorter) / len(longer)


def _has_stems(text: str, stems: list[str]) -> bool:
    folded = fold(text)
    may_have = all(stem[: max(len(stem) - 2, 2)] in folded for stem in stems)  # far cheaper than stemming
    return may_have and sorted(plain_terms(text)) == stems


def _unqualified(name: str) -> str:
    return _BRACKETS.sub("", name) if name.rstrip().endswith((")", "）")) else name


def _singular(name: str) -> str:
    """Only to get "ferry" on the shortlist for "ferries". The stemmer decides whether they are one word."""
    return re.sub(r"e?s$", "", re.sub(r"ies$", "y", name.lower()))
