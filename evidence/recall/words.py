"""Experiences as lines. Old words never stand without what has changed since."""

from collections import defaultdict
from collections.abc import Iterable, Set

from deliberation.models import PAST, Citation, Claim, Stance
from deliberation.rule import Status
from evidence import queries
from evidence.models import FACT_KIND, RELATION_KIND
from evidence.ratings import later_ratings
from evidence.recall import wording
from evidence.recall.lines import Lines
from evidence.recall.page import Line
from evidence.replies.experiences import plain_number
from testgraph.textindex.analyser import snippet

WORDS_LENGTH, CUED_LENGTH = 240, 2_000
MOST_CLAIMS = 6  # that one experience brings with it


class Words:
    def __init__(self, lines: Lines, row_ids: Iterable[str]) -> None:
        self.lines = lines
        self.rows = {row.id: row for row in queries.hit_rows(set(row_ids))}
        lines.load_subjects(row.subject_id for row in self.rows.values())
        self.later = later_ratings([row for row in self.rows.values() if row.rater])
        self.claims = self._claims_that_cite()

    def lines_with(
        self, row_id: str, terms: Set[str] = frozenset(), near: int = 0, length: int = WORDS_LENGTH
    ) -> list[Line]:
        row = self.rows[row_id]
        marks = [f"rated {plain_number(row.rating)}/5"] if row.rating else []
        if later := self.later.get(row_id):
            marks.append(f"RATED AGAIN {later.rating}/5 on {later.date}")
        in_doubt = [claim for claim in self.claims[row_id] if _mark(claim)][:MOST_CLAIMS]
        marks += dict.fromkeys(map(_marked, in_doubt))
        text = snippet(row.text or "", set(terms), length, near=near)
        found = [self.lines.words_line(row, text, marks, (claim.id for claim in in_doubt))]
        for claim in in_doubt:
            if claim.holds or claim.status == Status.UPCOMING:
                found += self.lines.lines_with(claim)
            elif claim.kind == FACT_KIND:
                found += self.lines.present_values(claim)
        return found

    def beginning(self, row_id: str) -> str:
        """As much of the text as is read for cues."""
        return (self.rows[row_id].text or "")[:CUED_LENGTH]

    def is_all_current(self, row_id: str) -> bool:
        return all(claim.holds for claim in self.claims[row_id])

    def _claims_that_cite(self) -> dict[str, list[Claim]]:
        """Words that only ended a value are not outdated by that end."""
        cited = list(
            Citation.objects.filter(cited_id__among=self.rows, lost=False).values_list("holder_id", "cited_id")
        )
        stances = Stance.objects.filter(id__among={holder for holder, _ in cited}, position=Stance.Position.AGREE)
        stated = stances.values_list("id", "claim_id", "valid_from", "valid_until")
        claim_ids = {id: claim_id for id, claim_id, start, end in stated if start or not end}
        wanted = self.lines.shelf.claims.filter(id__among=set(claim_ids.values()), counted=True)
        claims = wanted.filter(kind__in=(FACT_KIND, RELATION_KIND)).in_bulk()
        by_experience = defaultdict(list)
        for holder_id, experience_id in cited:
            if claim := claims.get(claim_ids.get(holder_id, "")):
                by_experience[experience_id].append(claim)
        return by_experience


def _mark(claim: Claim) -> str:
    if claim.status == Status.DISPUTED:
        return "DISPUTED"
    if claim.status == Status.UPCOMING:
        return "NOT YET"
    if claim.holds:
        return ""
    return "NO LONGER HOLDS" if claim.retired_as in PAST else "NOT ACCEPTED"


def _marked(claim: Claim) -> str:
    """It names the value, since the words may have been corrected since."""
    value = f" {wording.shown_value(claim, wording.RIVAL_LENGTH)}" if claim.kind == FACT_KIND else ""
    return f"{_mark(claim)}: {wording.named(claim.predicate)}{value}"
