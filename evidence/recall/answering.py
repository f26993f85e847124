"""What to show for a question: the best matches, their subjects' present, and the step of the graph that it implies.

Each offer has a weight from 0 to 1. The constants say how much of a match's weight passes on to what goes with it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import Q

from deliberation.models import Claim
from evidence import queries
from evidence.models import FACT_KIND, LOCATED_IN, PART_OF, RELATION_KIND
from evidence.recall import cues, wording
from evidence.recall.afterwords import Afterwords
from evidence.recall.dates import coming_up
from evidence.recall.lines import Lines
from evidence.recall.page import Line, Offer
from evidence.recall.waiting import contradictions
from evidence.recall.words import WORDS_LENGTH, Words
from evidence.search.filters import Filters
from evidence.search.ranking import RankedRow, rank_rows
from testgraph.textindex.meaning.client import State

DISTANT = 0.6  # a match that is close neither in words nor in meaning
IMPORTED = 0.6  # a match among imported texts, when the person asks about themselves
OUTDATED = 0.75  # words whose facts no longer hold
FACTS, LINKS, LATEST_WORDS, STEP, NEARBY, MENTIONED = 0.7, 0.6, 0.65, 0.95, 0.85, 0.6
THE_PERSON = 0.45  # the weight of their own facts, whenever they ask in the first person
LEAST_WEIGHT = 0.2  # less only pads the page, and ends blindness for nothing
MOST_SUBJECTS, MOST_STEPS, MOST_INSIDE = 9, 5, 5_000
USUAL_ROWS, MANY_TOLD = 30, 150
BEST_WORDS_LENGTH = 700
_PLACING = (LOCATED_IN, PART_OF)


def fading(place: float) -> float:
    return 1 / (1 + place / 6)


class Answer:
    def __init__(self, lines: Lines, asked: cues.Asked, most_rows: int) -> None:
        self.lines, self.shelf, self.asked, self.most_rows = lines, lines.shelf, asked, most_rows
        self.offers: list[Offer] = []
        self._least_weight = LEAST_WEIGHT * min(1, USUAL_ROWS / most_rows)  # a larger page reaches further
        self.state = State.OFF
        self.is_close = False  # whether anything really matched
        self._weights: dict[str, float] = defaultdict(float)  # of subjects
        self._step_from: dict[str, float] = {}
        self._places: dict[str, float] = defaultdict(float)

        self._followed_up: set[str] = set()
        self.afterwords = Afterwords(lines)

        self._search()
        self._follow_links()
        self._reach_next_door()
        self._look_inside_places()
        best = self._best_subjects()
        for subject_id in best:
            self._tell_of(subject_id, self._weights[subject_id])
        self._tell_latest_words(best)
        for subject_id, group in contradictions(lines, best):
            self._offer(self._weights[subject_id], group)
        if cues.RULES.search(asked.query):
            rules = Words(lines, (id for id, _ in self.shelf.told[:MANY_TOLD]))
            stated = (id for id, row in rules.rows.items() if cues.OWN_RULE.search(row.text or ""))
            for place, id in enumerate(sorted(stated, reverse=True)):
                self._offer(NEARBY * fading(place), rules.lines_with(id))
        if cues.ABOUT_THE_FUTURE.search(asked.query):
            for place, group in enumerate(coming_up(lines)):
                self.is_close = True
                self._offer(fading(place), group)

    def _search(self) -> None:
        """All rows, and apart from them what the person told in chats and what is linked to them, or they may drown."""
        shelf, asked = self.shelf, self.asked
        self._take(self._ranked(None), 1)
        if told := {subject_id for _, subject_id in shelf.told}:
            self._take(self._ranked(told), 1 if asked.is_personal else NEARBY)
        for subject_ids in shelf.subjects_named(cues.possible_names(asked.query)).values():
            for subject_id in subject_ids[:MOST_STEPS]:
                self._reach(subject_id, STEP, step=True)
                self._places[subject_id] = STEP
        if asked.is_personal and shelf.selves:
            circle = {id for myself in shelf.selves for _, id in shelf.neighbours(myself)}
            if circle:
                self._take(self._ranked(circle), NEARBY)
            if len(shelf.told) > MANY_TOLD or not told:
                self._take(self._ranked(shelf.selves), NEARBY)
            for myself in shelf.selves:
                self._reach(myself, THE_PERSON)
                self._step_from[myself] = 1

    def _ranked(self, subject_ids: Collection[str] | None) -> list[RankedRow]:
        filters = Filters()
        if subject_ids is not None:
            filters.require(Q(subject_id__within=subject_ids), Q(subject_id__among=subject_ids))
        ranked = rank_rows(self.shelf.read, self.asked.query, self.shelf.space_ids, self.most_rows, filters)
        self.state = ranked.state
        return ranked.rows

    def _take(self, ranked: list[RankedRow], share: float) -> None:
        words = Words(self.lines, (one.id for one in ranked))
        for place, one in enumerate(ranked):
            row = words.rows[one.id]
            self.is_close |= not one.is_distant
            weight = share * fading(place) * (DISTANT if one.is_distant else 1)
            if self.asked.is_personal and self.lines.author(row.author_id).kind == "import":
                weight *= IMPORTED
            self._reach(row.subject_id, weight, step=place < 2 and not one.is_distant)
            if row.is_subject:
                self._take_facts(row, one.claim_ids, weight)
            else:
                self._take_words(words, one, weight, is_best=place < 2 and weight >= DISTANT * fading(1))

    def _take_words(self, words: Words, match: RankedRow, weight: float, *, is_best: bool) -> None:
        row = words.rows[match.id]
        is_outdated = not words.is_all_current(row.id) and not self.asked.is_about_the_past
        length = BEST_WORDS_LENGTH if is_best and self.most_rows >= USUAL_ROWS else WORDS_LENGTH
        group = words.lines_with(row.id, self.asked.terms, match.passage_start, length)
        self._offer(weight * (OUTDATED if is_outdated else 1), group)
        for claim in [one for one in words.claims[row.id] if one.holds][:MOST_STEPS]:
            self._offer(weight * NEARBY, self.afterwords.lines_with(claim))
        if is_best and row.id not in self._followed_up:
            self._followed_up.add(row.id)
            self._take_sequel(row, weight)
            for subject_ids in self.shelf.subjects_named(cues.possible_names(row.text or "")).values():
                self._reach(subject_ids[0], weight * MENTIONED)

    def _take_sequel(self, row: queries.HitRow, weight: float) -> None:
        """A later note on the same matter may undo this one, and yet share nothing with the question."""
        if row.subject_id not in self.shelf.selves:
            return
        filters = Filters()
        later = Q(subject_id=row.subject_id, is_subject=False, dated__gt=queries.aware(row.dated))
        filters.require(later)
        found = rank_rows(self.shelf.read, (row.text or "")[:300], self.shelf.space_ids, 2, filters).rows
        words = Words(self.lines, (one.id for one in found))
        for place, one in enumerate(found):
            self._offer(weight * (DISTANT if one.is_distant else STEP) * fading(3 * place), words.lines_with(one.id))

    def _take_facts(self, row: queries.HitRow, claim_ids: list[str], weight: float) -> None:
        facts = self.shelf.facts(row.subject_id)
        matched = [one for one in facts if self.asked.has_words_of(f"{one.predicate} {wording.value_of(one)}")]
        if by_meaning := set(claim_ids):
            matched += self.shelf.claims.filter(id__among=by_meaning, kind=FACT_KIND, holds=True)
        for place, claim in enumerate(matched[: self.most_rows]):
            self._offer(weight * fading(place / 2), self.afterwords.lines_with(claim))
        if not facts and not self.shelf.relations(row.subject_id) and not self.shelf.latest_words(row.subject_id, 1):
            self._offer(weight, [self.lines.subject_line(row)])

    def _follow_links(self) -> None:
        """A sister is at the end of a link that the question names, and her son is two such steps away."""
        done: set[str] = set()
        for _ in range(2):
            starts = sorted(self._step_from.keys() - done, key=lambda id: -self._step_from[id])[:MOST_STEPS]
            done.update(starts)
            links = [(start, claim, end) for start in starts for claim, end in self.shelf.neighbours(start)]
            fits = self.asked.fit_of(claim.predicate for _, claim, _ in links)
            followed: dict[tuple[str, str], int] = defaultdict(int)
            for start, claim, end in (link for link in links if link[1].predicate in fits):
                weight = self._step_from[start] * fits[claim.predicate] * fading(followed[start, claim.term])
                followed[start, claim.term] += 1
                self.is_close |= fits[claim.predicate] >= cues.SURE_FIT
                self._offer(weight, self.afterwords.lines_with(claim))
                if end not in self.shelf.selves:
                    self._reach(end, weight * STEP, step=True)
                    self._note_place(end, weight * STEP)

    def _reach_next_door(self) -> None:
        """Whatever their links are called, the few things beside a good match may be what is asked about."""
        for subject_id in sorted(self._step_from, key=lambda id: -self._step_from[id])[:MOST_STEPS]:
            others = {id for _, id in self.shelf.neighbours(subject_id)}.difference(self.shelf.selves)
            if subject_id not in self.shelf.selves and len(others) <= MOST_STEPS:
                for id in sorted(others):
                    self._reach(id, self._step_from[subject_id] * MENTIONED)

    def _note_place(self, subject_id: str, weight: float) -> None:
        """It may be a place, or be in one: "near work" means where the employer is."""
        self._places[subject_id] = max(self._places[subject_id], weight)
        for claim, other in self.shelf.neighbours(subject_id):
            if claim.about == subject_id and (claim.kind == FACT_KIND or claim.term == LOCATED_IN):
                self._offer(weight * STEP, self.lines.lines_with(claim))
                self._places[other] = max(self._places[other], weight * STEP)

    def _look_inside_places(self) -> None:
        for place_id in sorted(self._places, key=lambda id: -self._places[id])[: 2 * MOST_STEPS]:
            placings = [
                one for one in self.shelf.relations(place_id) if one.toward == place_id and one.term in _PLACING
            ]
            if not placings:
                continue
            weight = self._places[place_id] * NEARBY
            inside = {one.subject_id for one in queries.subjects_inside([place_id], self.shelf.space_ids)[:MOST_INSIDE]}
            ranked = self._ranked(inside - {place_id})[:MOST_STEPS]
            self._take(ranked, weight)
            # Whatever their words, the things that are right there answer "what is near?".
            for number, claim in enumerate(placings[:MOST_STEPS]):
                self._reach(claim.about, weight * NEARBY * fading(number))
            for claim in placings:
                if claim.about in self._weights:
                    self._offer(min(weight, self._weights[claim.about]), self.lines.lines_with(claim))

    def _best_subjects(self) -> list[str]:
        best = sorted(self._weights, key=lambda id: -self._weights[id])[: MOST_SUBJECTS + self.most_rows // 10]
        return list(dict.fromkeys([*best, *(id for id in self.shelf.selves if id in self._weights)]))

    def _tell_of(self, subject_id: str, weight: float) -> None:
        shelf, asked = self.shelf, self.asked
        is_self = subject_id in shelf.selves
        fields = sorted(shelf.fields(subject_id), key=lambda claim: cues.rank_of_field(claim.predicate))
        fits = asked.fit_of(claim.predicate for claim in fields) if is_self or weight >= STEP else {}
        background = min(weight, THE_PERSON) if is_self else weight
        for place, claim in enumerate(fields):
            asked_for = fits.get(claim.predicate, 0) * max(weight, self._step_from.get(subject_id, 0))
            self.is_close |= asked_for > 0 and fits[claim.predicate] >= cues.SURE_FIT
            if place < self.most_rows or asked_for:
                self._offer(max(asked_for, background * FACTS * fading(place)), self.afterwords.lines_with(claim))
        self._tell_of_relations(shelf.relations(subject_id), background)
        if asked.is_about_the_past or not fields:
            for place, claim in enumerate(shelf.past_claims(subject_id)[: self.most_rows]):
                said = f"{claim.predicate} {wording.value_of(claim) if claim.kind == FACT_KIND else ''}"
                is_asked_for = claim.predicate in fits or asked.has_words_of(said)
                past_weight = weight * STEP if is_asked_for else background * LINKS * fading(place + 3)
                self._offer(past_weight, self.lines.lines_with(claim))

    def _tell_of_relations(self, relations: list[Claim], weight: float) -> None:
        selves = self.shelf.selves

        def is_to_a_match(claim: Claim) -> bool:
            return all(end in self._weights or end in selves for end in (claim.about, claim.toward))

        chosen = sorted(relations, key=lambda claim: not is_to_a_match(claim))[: self.most_rows // 2]
        self.lines.load_subjects(end for claim in chosen for end in (claim.about, claim.toward))
        for place, claim in enumerate(one for one in chosen if one.kind == RELATION_KIND):
            self._offer(weight * LINKS * fading(place), self.afterwords.lines_with(claim))

    def _tell_latest_words(self, subject_ids: Iterable[str]) -> None:
        latest = {id: self.shelf.latest_words(id, 4) for id in subject_ids if id not in self.shelf.selves}
        words = Words(self.lines, (id for ids in latest.values() for id in ids))
        for subject_id, ids in latest.items():
            for place, id in enumerate(ids):
                weight = self._weights[subject_id] * LATEST_WORDS * fading(place)
                self._offer(weight, words.lines_with(id, self.asked.terms))

    def _reach(self, subject_id: str, weight: float, *, step: bool = False) -> None:
        self._weights[subject_id] = max(self._weights[subject_id], weight)
        if step:
            self._step_from[subject_id] = max(self._step_from.get(subject_id, 0), weight)

    def _offer(self, weight: float, lines: list[Line]) -> None:
        if weight >= self._least_weight:
            self.offers.append(Offer(weight, lines))
