"""What to show at the start of a chat. Each section's weights fade, so that all get a share of a small page."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import chain

from django.utils import timezone

from deliberation.models import PAST
from evidence.models import FACT_KIND, RELATION_KIND
from evidence.recall import cues
from evidence.recall.afterwords import Afterwords
from evidence.recall.dates import coming_up
from evidence.recall.lines import Lines
from evidence.recall.matching import only_subjects
from evidence.recall.page import Line, Offer, fading
from evidence.recall.waiting import unsettled
from evidence.recall.words import Words
from evidence.search.ranking import rank_rows

PERSON = "# The person now"
STANDING = "# Preferences and instructions"
CLOSEST = "# Closest people and things"
COMING = "# Coming up"
WAITING = "# Waiting for the person to settle"
LATELY = "# Lately"
HEADINGS = (PERSON, STANDING, CLOSEST, COMING, WAITING, LATELY)

# Notes that are near this in meaning are taken for standing wishes, whatever their language.
_A_STANDING_WISH = "I prefer it this way. Please always do this, and never do that."
MOST_READ = 300
LATELY_MEANS = timedelta(days=60)


class Briefing:
    def __init__(self, lines: Lines, most: int) -> None:
        """`most` is about how many lines a page has room for."""
        self.lines, self.shelf, self.most = lines, lines.shelf, most
        self.afterwords = Afterwords(lines)
        about_self = self.afterwords.row_ids
        told = [id for id, _ in self.shelf.told[:MOST_READ]] or self._latest_imported()
        self.words = Words(lines, [*about_self, *told])
        standing = self._standing(about_self, told)
        # Words that came with facts say little more than those do.
        only_words = [id for id in about_self if not self.words.claims[id] and id not in standing]
        vital = [id for id in only_words if cues.VITAL.search(self.words.beginning(id))]
        self.offers = [
            *self._section(PERSON, 1.25, map(self.words.lines_with, vital)),
            *self._section(PERSON, 1.3, self._facts_of_the_person()),
            *self._section(PERSON, 0.6, map(self.words.lines_with, only_words)),
            *self._section(STANDING, 1.0, map(self.words.lines_with, standing)),
            *self._closest(),
            *self._section(COMING, 0.95, coming_up(lines)),
            *self._section(WAITING, 0.8, unsettled(lines), fade=3),
            *self._section(LATELY, 0.7, self._changes(), fade=3),
            *self._section(LATELY, 0.75, map(self.words.lines_with, filter(self.words.is_all_current, told)), fade=2),
        ]

    def _section(self, heading: str, weight: float, groups: Iterable[list[Line]], fade: float = 1) -> list[Offer]:
        numbered = zip(range(self.most), groups, strict=False)
        return [Offer(weight * fading(place * fade), group, heading) for place, group in numbered]

    def _latest_imported(self) -> list[str]:
        return list(self.shelf.rows().order_by("-saved", "-id").values_list("id", flat=True)[: self.most])

    def _facts_of_the_person(self) -> Iterator[list[Line]]:
        fields = [claim for myself in self.shelf.selves for claim in self.shelf.fields(myself)]
        fields.sort(key=lambda claim: cues.rank_of_field(claim.predicate))
        return map(self.afterwords.lines_with, fields)

    def _standing(self, about_self: list[str], told: list[str]) -> list[str]:
        rows = self.words.rows
        found = [id for id in about_self if cues.STANDING.search(self.words.beginning(id))]
        found += (id for id in told if cues.RULES.search(self.lines.name(rows[id].subject_id)))
        if about_self:
            filters = only_subjects(self.shelf.selves)
            near = rank_rows(self.shelf.read, _A_STANDING_WISH, self.shelf.space_ids, self.most, filters)
            found += (row.id for row in near.rows if row.id in rows and not row.is_distant)
        found += (id for id in told if cues.OWN_RULE.search(self.words.beginning(id)))
        current = filter(self.words.is_all_current, dict.fromkeys(found))
        return sorted(current, key=lambda id: bool(self.words.claims[id]))

    def _closest(self) -> Iterator[Offer]:
        """Those linked to the person, then those most spoken of."""
        shelf, lines = self.shelf, self.lines
        mentions = Counter(subject_id for _, subject_id in shelf.told)
        links = {id: claim for myself in shelf.selves for claim, id in shelf.neighbours(myself)}
        candidates = [id for id in dict.fromkeys(chain(links, mentions)) if id not in shelf.selves]
        candidates.sort(key=lambda id: -mentions[id] - 2 * (id in links))
        closest = candidates[: self.most // 3]
        latest = {id: shelf.latest_words(id, 1) for id in closest}
        words = Words(lines, chain(*latest.values()))
        for place, subject_id in enumerate(closest):
            groups = [self.afterwords.lines_with(links[subject_id])] if subject_id in links else []
            groups += map(lines.lines_with, shelf.fields(subject_id)[:3])
            groups += map(words.lines_with, latest[subject_id])
            for depth, group in enumerate(groups):
                yield Offer(0.9 * fading(place + 4 * depth), group, CLOSEST)

    def _changes(self) -> Iterator[list[Line]]:
        """Values that have ended, each with what holds in its place."""
        subject_ids = {*self.shelf.selves, *(subject_id for _, subject_id in self.shelf.told[:MOST_READ])}
        ended = self.shelf.claims.filter(about__among=subject_ids, kind__in=(FACT_KIND, RELATION_KIND))
        since = (timezone.now() - LATELY_MEANS).date().isoformat()
        latest = ended.filter(retired_as__in=PAST, valid_until__gt=since).order_by("-valid_until")
        return map(self.lines.lines_with, latest[: self.most // 6])
