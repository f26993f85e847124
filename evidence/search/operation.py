"""Search: which rows, in which order."""

from collections.abc import Iterable
from heapq import merge
from itertools import islice
from typing import Any

from django.db.models import Q

from evidence.models import SearchRow
from evidence.ratings import is_replaced
from evidence.review.items import WorkItem
from evidence.review.passing import question_in_passing
from evidence.search.filters import Filters, SearchInput, filters_for
from evidence.search.hits import Hit, hits_for
from evidence.search.ranking import Matcher, RankedRow
from evidence.search.sifting import at_places
from testgraph.kernel.context import Read
from testgraph.kernel.operation import operation
from testgraph.kernel.paging import fit, read_cursor, write_cursor
from testgraph.kernel.schema import Output
from testgraph.textindex.meaning.client import State
from testgraph.textindex.queries import Place
from testgraph.textindex.ranking import Ranking

FEW_MATCHES = 5_000


class SearchResults(Output):
    results: list[Hit]
    next_cursor: str | None
    next: str | None = None
    question: WorkItem | None = None


@operation("Search", is_relied_on=True)
def search(read: Read, args: SearchInput) -> SearchResults:
    """Search memory: find saved notes and reviews by words and meaning; every argument is optional. Liked in
    Lisbon: related_to, min_rating, mine. Saved last week: since, dates=saved. Best recipes: subject_type, sort=rating.
    fetch gives a whole record."""
    spaces = [read.principal.find_space(args.space).id] if args.space else sorted(read.principal.visible)
    filters = filters_for(read, args)
    offset = read_cursor(args.cursor, 0)
    wanted = offset + args.limit + 1
    by_relevance = args.sort == "relevance"
    query = args.query.strip()
    matcher = Matcher(read, args.query, spaces, filters, wanted, by_relevance=by_relevance) if query else None
    if matcher and by_relevance:
        row_ids = matcher.most_relevant()
    else:
        row_ids = _sorted_rows(args, spaces, filters, matcher.good_matches() if matcher else None, wanted)

    page = dict(list(row_ids.items())[offset:][: args.limit])
    rows = matcher.describe(page) if matcher else [RankedRow(id) for id in page.values()]
    hits = fit(hits_for(read, rows, set(matcher.terms if matcher else ()), filters))
    end = offset + len(hits)
    return SearchResults(
        results=_without_repeats(hits),
        next_cursor=write_cursor(end) if end < len(row_ids) else None,
        next=_guidance(args, hits, matcher.state if matcher else None, more=end < len(row_ids)),
        question=question_in_passing(read),
    )


def _sorted_rows(
    args: SearchInput, spaces: list[str], filters: Filters, ranking: Ranking | None, wanted: int
) -> dict[Place, str]:
    columns = [args.date_column, "id"]
    if args.sort == "rating":
        columns.insert(0, "rating")
    descending = args.sort != "oldest"
    rows = SearchRow.objects.order_by(*(f"-{column}" if descending else column for column in columns))
    if ranking is None:
        rows = rows.filter(filters.seeking)
        if not args.facts:
            rows = rows.filter(listed=True)
    elif len(ranking) <= FEW_MATCHES:
        rows = rows.filter(at_places(ranking.best(FEW_MATCHES)), filters.sifting)
    else:
        rows = rows.filter(filters.seeking)

    def first_in(space_id: str, condition: Q) -> Iterable[Any]:
        """Each space is read along its own index."""
        ordered = rows.filter(condition, space_id=space_id).values_list(*columns, "space_id", "number", named=True)
        if ranking is None:
            return ordered[:wanted]
        return list(islice((row for row in ordered.iterator() if ranking.has_match((space_id, row.number))), wanted))

    # A rating that its person has replaced comes after all the others.
    row_ids: dict[Place, str] = {}
    for condition in (~is_replaced(), is_replaced()) if args.sort == "rating" else (Q(),):
        if len(row_ids) < wanted:
            in_order = merge(*(first_in(space_id, condition) for space_id in spaces), reverse=descending)
            row_ids |= {(row.space_id, row.number): row.id for row in islice(in_order, wanted - len(row_ids))}
    return row_ids


def _without_repeats(hits: list[Hit]) -> list[Hit]:
    """A subject that matched by its name alone says nothing that a hit on one of its experiences does not."""
    told_of = {hit.subject_id for hit in hits if hit.kind == "experience"}
    return list({hit.id: hit for hit in hits if hit.id not in told_of or hit.snippet != hit.title}.values())


def _guidance(args: SearchInput, hits: list[Hit], state: State | None, *, more: bool) -> str | None:
    notes = {
        "Nothing matched. Try other words or fewer filters.": not hits,
        "Only distant matches were found, so this may not be stored.": hits and all(hit.distant for hit in hits),
        "Only words were matched: search by meaning is still loading.": state == State.LOADING,
        "Only words were matched: search by meaning is unavailable.": state == State.UNAVAILABLE,
        "Some hits are disputed: fetch the subject_id and tell the user.": any(
            hit.disputed and not hit.maybe_wording for hit in hits
        ),
        "Do not repeat a superseded fact: fetch the subject_id for its value now.": any(hit.superseded for hit in hits),
        "An upcoming fact does not hold yet.": any(hit.upcoming for hit in hits),
        "A hit with later_rating was rated anew: go by that one.": any(hit.later_rating for hit in hits),
        "min_rating leaves out unrated experiences; search without it to see those.": args.min_rating and not more,
        "There is more: pass next_cursor as cursor.": more,
    }
    return " ".join(note for note, applies in notes.items() if applies) or None
