"""Finding experiences by the words that they inherit from their subject's row."""

from collections import defaultdict

import numpy as np

from evidence.search import queries
from evidence.search.rows import INHERITED
from testgraph.textindex.ranking import Chunks, Corpus, packed_positions, unpack


class InheritingCorpus(Corpus):
    def chunks(self, terms: set[str]) -> dict[str, Chunks]:
        found = super().chunks(terms | {INHERITED + term for term in terms if not term.startswith("@")})
        holders = {term: unpack(found.pop(INHERITED + term))[0] for term in terms if INHERITED + term in found}
        heirs = self._heirs(np.unique(np.concatenate(list(holders.values())))) if holders else {}
        for term, positions in holders.items():
            inheriting = np.array([heir for position in positions.tolist() for heir in heirs[position]], np.intp)
            if len(others := np.setdiff1d(inheriting, unpack(found.get(term, []))[0])):
                found.setdefault(term, []).extend(packed_positions(others, round(self.average_length)))
        return found

    def _heirs(self, positions: np.ndarray) -> dict[int, list[int]]:
        heirs = defaultdict(list)
        for space_id, start in self.starts.items():
            numbers = positions[(positions >= start) & (positions < start + self.indexes[space_id].next_number)] - start
            for holder, heir in queries.experience_numbers(space_id, numbers.tolist()) if len(numbers) else ():
                heirs[start + holder].append(start + heir)
        return heirs
