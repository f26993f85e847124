"""The rows that best match a query, by its words and by its meaning."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from evidence import queries
from evidence.models import SearchRow
from evidence.search.filters import Filters
from evidence.search.inheriting import InheritingCorpus
from evidence.search.rows import type_term
from evidence.search.sifting import fairly_mixed, passing_numbers
from evidence.search.type_words import types_named_by
from taxonomy.models import TypeName
from testgraph.kernel.context import Read
from testgraph.kernel.reading_ahead import read_ahead
from testgraph.kernel.text import name_key
from testgraph.textindex.analyser import query_compounds, query_terms, text_terms
from testgraph.textindex.corpus import Corpus
from testgraph.textindex.meaning.client import Request, State
from testgraph.textindex.meaning.comparing import StoredVectors
from testgraph.textindex.meaning.fusion import Fusion, Match
from testgraph.textindex.meaning.vectors import QueryVector
from testgraph.textindex.queries import Place, terms_at
from testgraph.textindex.ranking import Ranking
from testgraph.textindex.scoring import rank

# Sorted by something other than relevance, a row that matches one common word of many must not come first.
GOOD_COVERAGE = 0.5
FULL_COVERAGE = 0.999
PHRASES_CHECKED = 40
# More than words and meaning can give together, so that it decides the order.
EXACT_BONUS = 4.0
# A list of keywords means little to a model, and a row that has all of several is seldom there by chance.
SEVERAL_WORDS, EVERY_WORD_BONUS = 3, 0.5
# A row that has none of the words and is not close in meaning is left out below this share of the best score.
LEAST_SHARE = 0.45
# How many rows a large space's index proposes. The most is pgvector's.
LEAST_NEAREST, MOST_NEAREST = 200, 1000
# How many of its other rows can be results, by their words alone.
BY_WORDS, BY_WORDS_FILTERED = 2_000, 20_000


@dataclass(frozen=True)
class RankedRow:
    id: str  # of a SearchRow
    score: float = 0.0
    is_distant: bool = False
    # The facts and types that it was found by, apart from facts that hold the query's words. Showing it reveals them.
    claim_ids: list[str] = field(default_factory=list)
    passage_start: int = 0  # where in a text the passage that is closest in meaning begins


@dataclass(frozen=True)
class Ranked:
    rows: list[RankedRow]
    state: State  # unless it is READY, only words were matched


def rank_rows(
    read: Read, query: str, space_ids: Sequence[str], limit: int = 20, filters: Filters | None = None
) -> Ranked:
    """The best rows of these spaces, which the caller must be allowed to see. It records nothing as seen."""
    matcher = Matcher(read, query, space_ids, filters or Filters(), limit)
    return Ranked(matcher.describe(matcher.most_relevant()), matcher.state)


class Matcher:
    """Scores every row of some spaces against one query."""

    def __init__(
        self,
        read: Read,
        query: str,
        space_ids: Sequence[str],
        filters: Filters,
        wanted: int,
        *,
        by_relevance: bool = True,
    ) -> None:
        self.read = read
        self.query = query
        self.filters = filters
        self.wanted = wanted
        self.by_relevance = by_relevance
        self.terms = terms = query_terms(query)
        self.word_count = sum(terms.values())
        with Request(query if terms else "") as request:  # the embedder works while the words are scored
            with read_ahead(lambda: (Corpus(TypeName, read.principal.visible), Corpus(SearchRow, space_ids))):
                self.type_ids = types_named_by(read, terms)
                corpus = InheritingCorpus(space_ids, terms)
            words_decide = by_relevance and not filters.sifting and not request.was_sent
            self.words = rank(
                corpus,
                terms,
                compounds=query_compounds(query),
                stand_ins={word: set(map(type_term, ids)) for word, ids in self.type_ids.items()},
                favour=True,
                keep=wanted if words_decide else None,
            )
            stored = StoredVectors(self.words.starts) if request.was_sent else None
            self.state, vector = request.answer()
        self.named = self._named_places() if vector else []
        self.fusion = self._fuse(stored, vector) if stored and vector else None
        if self.fusion:
            self.words = self.fusion.words

    def most_relevant(self) -> dict[Place, str]:
        """The ids of the best rows that pass the filters, best first."""
        if not self.fusion:
            return fairly_mixed(self.words, self.filters, self.wanted)
        ranking = self.fusion.ranking
        bonus = self._exact_bonus()
        plain_scores = ranking.scores.copy()
        ranking.add(bonus)
        best = fairly_mixed(ranking, self.filters, self.wanted)
        entries = ranking.entries(best)
        least = LEAST_SHARE * plain_scores[entries].max(initial=0)
        is_kept = self.fusion.is_certain | (plain_scores >= least)
        if is_kept[entries].all():
            return best
        ranking.scores *= is_kept
        return fairly_mixed(ranking, self.filters, self.wanted)

    def good_matches(self) -> Ranking:
        """For a search that is sorted by something else, where a weak match would come first as easily as any."""
        is_good = (self.words.scores > 0) & (self.words.covered >= GOOD_COVERAGE * self.words.covered.max(initial=0))
        if self.fusion and not self.named:
            is_good |= self.fusion.is_close
        return self.words.with_scores(is_good.astype(np.float32))

    def describe(self, ids: dict[Place, str]) -> list[RankedRow]:
        entries = dict(zip(ids.values(), self.words.entries(ids).tolist(), strict=True))
        matches = self.fusion.matches(list(entries.values())) if self.fusion else {}
        types = self._type_claims([id for id, entry in entries.items() if self.words.by_stand_in[entry]])
        scores = self.fusion.ranking.scores if self.fusion else self.words.scores
        rows = []
        for id, entry in entries.items():
            match = matches.get(entry, Match())
            rows.append(
                RankedRow(
                    id,
                    score=float(scores[entry]),
                    is_distant=self._is_distant(entry),
                    claim_ids=[*match.statements, *match.labels, *types[id]],
                    passage_start=int(match.passage or 0),
                )
            )
        return rows

    def _fuse(self, stored: StoredVectors, vector: QueryVector) -> Fusion | None:
        nearest = min(max(2 * self.wanted, LEAST_NEAREST), MOST_NEAREST)
        comparison = stored.compare(vector, self._shortlist, nearest)
        most = self.wanted + (BY_WORDS_FILTERED if self.filters.sifting else BY_WORDS)
        if not self.by_relevance:  # the newest match may be the weakest
            most = len(self.words.scores)
        # Looking a subject up by its name must not show its type or facts, which a blind review depends on.
        return Fusion(self.words, comparison, most, texts_only=bool(self.named)) if comparison else None

    def _shortlist(self, space_id: str, nearest: list[int]) -> Iterable[int]:
        """In a large space: the nearest rows and the best by words, each with the rows on either side."""
        if self.filters.sifting and len(passing_numbers(space_id, self.filters, among=nearest)) < self.wanted:
            return passing_numbers(space_id, self.filters)  # the index knows nothing of filters
        by_words = [number for space, number in self.words.best(LEAST_NEAREST) if space == space_id]
        return (number + step for number in (*nearest, *by_words) for step in (-1, 0, 1))

    def _named_places(self) -> list[Place]:
        """The rows of the subjects that have the whole query as a name."""
        if not self._has_every_word().any():
            return []
        named = queries.subjects_by_name([name_key(self.query)], self.read.principal.visible)
        subject_ids = {one.canonical_id for one in named}
        if not subject_ids:
            return []
        rows = SearchRow.objects.filter(subject_id__among=subject_ids, space_id__within=self.words.starts)
        return list(rows.values_list("space_id", "number"))

    def _exact_bonus(self) -> np.ndarray:
        """Rows that hold the query as it stands come first, and among them those of a subject of that name."""
        has_every_word = self._has_every_word()
        if len(self.query.split()) == 1:
            is_exact = has_every_word
        else:
            is_exact = np.zeros_like(has_every_word)
            phrase = f" {' '.join(text_terms(self.query))} "
            candidates = self.words.with_scores(self.words.scores * has_every_word).best(PHRASES_CHECKED)
            holding = (place for place, terms in terms_at(SearchRow, candidates).items() if phrase in f" {terms} ")
            is_exact[self.words.entries(holding)] = True
        bonus = is_exact * np.float32(EXACT_BONUS)
        if self.word_count >= SEVERAL_WORDS:
            bonus += has_every_word * np.float32(EVERY_WORD_BONUS)
        bonus[self.words.entries(self.named)] = 2 * EXACT_BONUS
        return bonus

    def _has_every_word(self) -> np.ndarray:
        return (self.words.scores > 0) & (self.words.covered >= FULL_COVERAGE * self.words.full_weight)

    def _is_distant(self, entry: int) -> bool:
        if not self.fusion or self.fusion.is_close[entry]:
            return False
        return bool(self.words.covered[entry] < GOOD_COVERAGE * self.words.full_weight)

    def _type_claims(self, row_ids: list[str]) -> dict[str, list[str]]:
        """For rows that matched a word only by their subject's type, the claims that give it that type."""
        claim_ids: dict[str, list[str]] = defaultdict(list)
        type_ids = set().union(*self.type_ids.values())
        for claim in queries.types_of_rows(row_ids):
            if claim.type_id in type_ids and claim.space_id in self.read.principal.visible:
                claim_ids[claim.row_id].append(claim.claim_id)
        return claim_ids
