"""The last line, which says what the page does not."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Count

from evidence.models import FACT_KIND
from evidence.recall import cues, wording
from evidence.recall.lines import Lines
from evidence.recall.page import Page, size_of_line
from testgraph.kernel.text import count_of

MOST_NAMED = 3


def left_out(page: Page, shelves: Sequence[Lines], room: int) -> str:
    """It names the fields that it lacks, so that nobody takes a missing allergy for none."""
    subject_ids = list(dict.fromkeys(line.subject_id for line in page.lines.values()))
    selves = {id for lines in shelves for id in lines.shelf.selves}
    subject_ids.sort(key=lambda id: id not in selves)
    missing: dict[str, set[str]] = defaultdict(set)
    counts: dict[str, int] = defaultdict(int)
    names: dict[str, str] = {}
    for lines in shelves:
        shelf = lines.shelf
        facts = shelf.claims.filter(about__among=subject_ids, kind=FACT_KIND, holds=True)
        for id, group_id, subject_id, field in facts.values_list("id", "group_id", "about", "predicate"):
            if id not in page.lines and id == group_id:
                missing[subject_id].add(field)
                counts[subject_id] += 1
        statements = shelf.rows().filter(subject_id__among=subject_ids).exclude(id__among=page.lines)
        for subject_id, count in statements.values_list("subject_id").annotate(Count("id")).order_by():
            counts[subject_id] += count
        names |= {id: lines.plain_name(id) for id in [id for id in subject_ids if counts[id]][:MOST_NAMED]}

    total = sum(counts.values()) + sum(line.subject_id not in subject_ids for line in page.passed_over.values())
    if not total and not page.passed_over:
        return ""
    start = f"Left out: at least {count_of(max(total, len(page.passed_over)), 'line')}"
    end = ". For more, ask a narrower query, raise max_bytes or fetch an id."
    details: list[str] = []
    for subject_id in [id for id in subject_ids if counts[id] and id in names][:MOST_NAMED]:
        fields = sorted(missing[subject_id], key=lambda field: (not cues.VITAL.search(field), field))
        listed = f" (facts: {', '.join(map(wording.named, fields[:6]))}{', …' * (len(fields) > 6)})" if fields else ""
        detail = f", {counts[subject_id]} on {names[subject_id]}{listed}"
        if size_of_line("".join([start, *details, detail, end])) <= room:
            details.append(detail)
    text = "".join([start, *details, end])
    return text if size_of_line(text) <= room else f"{start}."
