"""The first step for a question: the rows that match it, and the subjects that it names."""

from collections.abc import Collection

from django.db.models import Q

from accounts.models import Connection
from evidence import queries
from evidence.models import FACT_KIND
from evidence.recall import cues, wording
from evidence.recall.findings import FEW, LIKELY, PERHAPS, SURELY, USUAL_LINES, Findings
from evidence.recall.page import fading
from evidence.recall.words import WORDS_LENGTH, Words
from evidence.search.filters import Filters
from evidence.search.ranking import RankedRow, rank_rows
from testgraph.textindex.meaning.client import State

# What is left of a match's weight if it is:
DISTANT = 0.6  # close neither in words nor in meaning
IMPORTED = 0.6  # an imported text, when the person asks about themselves
OUTDATED = 0.75  # words whose facts no longer hold

BEST = 2  # so many of a search's matches are followed further
BEST_WORDS_LENGTH = 700
MANY_TOLD = 150


class Matching:
    def __init__(self, found: Findings) -> None:
        self.found, self.shelf, self.asked = found, found.shelf, found.asked
        self.state = State.OFF
        self._followed_up: set[str] = set()

    def search(self) -> None:
        """All rows, and apart from them what the person told in chats and what is linked to them, or they may drown."""
        shelf, asked = self.shelf, self.asked
        self._take(self._ranked(asked.query, Filters()), 1)
        told = {subject_id for _, subject_id in shelf.told}
        self.search_among(told, 1 if asked.is_personal else LIKELY)
        for subject_ids in shelf.subjects_named(cues.possible_names(asked.query)).values():
            for subject_id in subject_ids[:FEW]:
                self.found.reach(subject_id, SURELY, as_start=True)
                self.found.reach_place(subject_id, SURELY)
        if asked.is_personal:
            self.search_among({id for myself in shelf.selves for _, id in shelf.neighbours(myself)}, LIKELY)
            if len(shelf.told) > MANY_TOLD or not told:
                self.search_among(shelf.selves, LIKELY)

    def search_among(self, subject_ids: Collection[str], share: float, most: int | None = None) -> None:
        if subject_ids:
            self._take(self._ranked(self.asked.query, only_subjects(subject_ids))[:most], share)

    def _ranked(self, query: str, filters: Filters) -> list[RankedRow]:
        ranked = rank_rows(self.shelf.read, query, self.shelf.space_ids, self.found.most, filters)
        self.state = ranked.state
        return ranked.rows

    def _take(self, ranked: list[RankedRow], share: float) -> None:
        found = self.found
        words = Words(found.lines, (match.id for match in ranked))
        for place, match in enumerate(ranked):
            row = words.rows[match.id]
            found.is_close |= not match.is_distant
            weight = share * fading(place) * (DISTANT if match.is_distant else 1)
            if self.asked.is_personal and found.lines.author(row.author_id).kind == Connection.Kind.IMPORT:
                weight *= IMPORTED
            found.reach(row.subject_id, weight, as_start=place < BEST and not match.is_distant)
            if row.is_subject:
                self._take_facts(row, match.claim_ids, weight)
            else:
                self._take_words(words, match, weight, is_best=place < BEST and weight >= DISTANT * fading(1))

    def _take_words(self, words: Words, match: RankedRow, weight: float, *, is_best: bool) -> None:
        found, row = self.found, words.rows[match.id]
        is_outdated = not words.is_all_current(row.id) and not self.asked.is_about_the_past
        length = BEST_WORDS_LENGTH if is_best and found.most >= USUAL_LINES else WORDS_LENGTH
        lines = words.lines_with(row.id, self.asked.terms, match.passage_start, length)
        found.offer(weight * (OUTDATED if is_outdated else 1), lines)
        for claim in [one for one in words.claims[row.id] if one.holds][:FEW]:
            found.offer_claim(weight * LIKELY, claim)
        if not is_best or row.id in self._followed_up:
            return
        self._followed_up.add(row.id)
        if row.subject_id in self.shelf.selves:
            self._take_sequels(row, weight)
        for subject_ids in self.shelf.subjects_named(cues.possible_names(words.beginning(row.id))).values():
            found.reach(subject_ids[0], weight * PERHAPS)

    def _take_sequels(self, row: queries.HitRow, weight: float) -> None:
        """A later note on the same matter may undo this one, and yet share nothing with the question."""
        later = Filters()
        later.require(Q(subject_id=row.subject_id, is_subject=False, dated__gt=queries.aware(row.dated)))
        sequels = self._ranked((row.text or "")[:WORDS_LENGTH], later)[:BEST]
        words = Words(self.found.lines, (one.id for one in sequels))
        for place, sequel in enumerate(sequels):
            share = (DISTANT if sequel.is_distant else SURELY) * fading(3 * place)
            self.found.offer(weight * share, words.lines_with(sequel.id))

    def _take_facts(self, row: queries.HitRow, claim_ids: list[str], weight: float) -> None:
        shelf, subject_id = self.shelf, row.subject_id
        facts = shelf.facts(subject_id)
        matched = [one for one in facts if self.asked.has_words_of(f"{one.predicate} {wording.value_of(one)}")]
        if claim_ids:
            matched += shelf.claims.filter(id__among=claim_ids, kind=FACT_KIND, holds=True)
        for place, claim in enumerate(matched[: self.found.most]):
            self.found.offer_claim(weight * fading(place / 2), claim)
        if not facts and not shelf.relations(subject_id) and not shelf.latest_words(subject_id, 1):
            self.found.offer(weight, [self.found.lines.subject_line(row)])


def only_subjects(subject_ids: Collection[str]) -> Filters:
    filters = Filters()
    filters.require(Q(subject_id__within=subject_ids), Q(subject_id__among=subject_ids))
    return filters
