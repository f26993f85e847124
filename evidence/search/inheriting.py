"""Finding experiences by the words that they inherit from their subject's row."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from evidence.models import SearchRow
from evidence.search import queries
from evidence.search.rows import INHERITED
from testgraph.textindex.corpus import Chunks, Corpus, Stretch, packed_positions, unpack


class InheritingCorpus(Corpus):
    """It serves one query."""

    def __init__(self, space_ids: Iterable[str], terms: Iterable[str]) -> None:
        super().__init__(SearchRow, space_ids)
        self.marked = {INHERITED + term for term in terms}
        self.heirs: dict[str, np.ndarray] = {}  # for each term, the positions of the rows that inherit it
        if len(self.stretches) > 1 and self.marked:  # a subject's row may be in another stretch than its experiences
            self._find_heirs(super().chunks(self.marked, self.whole))

    def chunks(self, terms: set[str], stretch: Stretch) -> dict[str, Chunks]:
        if stretch is self.whole:
            self._find_heirs(found := super().chunks(terms | self.marked, stretch))
        else:
            found = super().chunks(terms, stretch)
        for term, heirs in self.heirs.items():
            here = heirs[(heirs >= stretch.start) & (heirs < stretch.end)]
            if len(others := np.setdiff1d(here, unpack(found.get(term, []))[0])):
                found.setdefault(term, []).extend(packed_positions(others, round(self.average_length)))
        return found

    def _find_heirs(self, found: dict[str, Chunks]) -> None:
        holders = {term: unpack(found[term])[0] for term in self.marked & found.keys()}
        of_holder = self._experiences_of(np.unique(np.concatenate(list(holders.values())))) if holders else {}
        for term, positions in holders.items():
            heirs = [heir for position in positions.tolist() for heir in of_holder[position]]
            self.heirs[term.removeprefix(INHERITED)] = np.array(heirs, np.intp)

    def _experiences_of(self, positions: np.ndarray) -> dict[int, list[int]]:
        heirs = defaultdict(list)
        for space_id, start in self.starts.items():
            numbers = positions[(positions >= start) & (positions < start + self.indexes[space_id].next_number)] - start
            for holder, heir in queries.experience_numbers(space_id, numbers.tolist()) if len(numbers) else ():
                heirs[start + holder].append(start + heir)
        return heirs
