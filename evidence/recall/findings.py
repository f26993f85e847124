"""What a question has led to so far. All weights run from 0 to 1."""

from collections import defaultdict
from collections.abc import Mapping

from deliberation.models import Claim
from evidence.recall.afterwords import Afterwords
from evidence.recall.cues import Asked
from evidence.recall.lines import Lines
from evidence.recall.page import Line, Offer

USUAL_LINES = 30
LEAST_WEIGHT = 0.2  # less only pads the page, and ends blindness for nothing
FEW = 5  # of the links, places or facts that one finding leads on to

# The share of a finding's weight that passes on to what it leads to.
SURELY = 0.95  # the question itself asks for it
LIKELY = 0.85
PERHAPS = 0.6


class Findings:
    def __init__(self, lines: Lines, asked: Asked, most: int) -> None:
        """`most` is about how many lines the page has room for."""
        self.lines, self.shelf, self.asked, self.most = lines, lines.shelf, asked, most
        self.offers: list[Offer] = []
        self.is_close = False  # whether anything really matched
        # By subject id:
        self.subjects: dict[str, float] = defaultdict(float)
        self.starts: dict[str, float] = defaultdict(float)  # whose links are worth following
        self.places: dict[str, float] = defaultdict(float)  # what is in them may be asked for
        self._afterwords = Afterwords(lines)
        self._least_weight = LEAST_WEIGHT * min(1, USUAL_LINES / most)  # a larger page reaches further

    def reach(self, subject_id: str, weight: float, *, as_start: bool = False) -> None:
        self.subjects[subject_id] = max(self.subjects[subject_id], weight)
        if as_start:
            self.starts[subject_id] = max(self.starts[subject_id], weight)

    def reach_place(self, subject_id: str, weight: float) -> None:
        self.places[subject_id] = max(self.places[subject_id], weight)

    def offer(self, weight: float, lines: list[Line]) -> None:
        if weight >= self._least_weight:
            self.offers.append(Offer(weight, lines))

    def offer_claim(self, weight: float, claim: Claim) -> None:
        if weight >= self._least_weight:
            self.offer(weight, self._afterwords.lines_with(claim))


def heaviest(weights: Mapping[str, float], most: int) -> list[str]:
    return sorted(weights, key=lambda id: -weights[id])[:most]
