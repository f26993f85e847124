"""People often tell of a change in words alone: "I sold the Mazda". Such words go with the claim that they name."""

from deliberation.models import Claim
from evidence.models import FACT_KIND
from evidence.recall import wording
from evidence.recall.lines import Lines
from evidence.recall.page import Line
from evidence.recall.words import Words
from testgraph.kernel.moments import short
from testgraph.textindex.analyser import query_terms, text_terms

MOST_READ = 300
MOST_TERMS = 4  # a longer value is a sentence, and shares a word with anything


class Afterwords:
    """Of the person's own claims. Another subject comes with its latest words anyway."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.row_ids = [id for myself in lines.shelf.selves for id in lines.shelf.latest_words(myself, MOST_READ)]
        self.words = Words(lines, self.row_ids)
        self._terms = {id: set(text_terms(self.words.beginning(id))) for id in self.row_ids}

    def lines_with(self, claim: Claim) -> list[Line]:
        lines = self.lines.lines_with(claim)
        if claim.holds and claim.about in self.lines.shelf.selves and (id := self._latest_to_name(claim)):
            lines += self.words.lines_with(id)
        return lines

    def _latest_to_name(self, claim: Claim) -> str | None:
        if "name" in claim.predicate:  # any paraphrase may call the person by it
            return None
        value = wording.value_of(claim) if claim.kind == FACT_KIND else self.lines.plain_name(claim.toward)
        terms = query_terms(value) if isinstance(value, str) else {}
        telling = {term for term, counts_alone in terms.items() if counts_alone and not term.isdigit()}
        if not telling or len(telling) > MOST_TERMS:
            return None
        for id in self.row_ids:
            if claim in self.words.claims[id]:  # its own source, and so the end of what came later
                return None
            if not telling.isdisjoint(self._terms[id]):
                # Without a date of its own, a claim may have been saved long after the time that it speaks of.
                is_older = claim.valid_from and self.words.rows[id].dated.date().isoformat() < short(claim.valid_from)
                return None if is_older else id
        return None
