"""Search: which rows, in which order."""

from collections.abc import Iterable
from functools import reduce
from heapq import merge
from itertools import islice
from operator import or_
from typing import Any

from django.db.models import Q

from evidence.models import SearchRow
from evidence.ratings import is_replaced
from evidence.search.filters import Filters, SearchInput, filters_for
from evidence.search.hits import Hit, hits_for
from testgraph.kernel.context import Read
from testgraph.kernel.operation import operation
from testgraph.kernel.paging import fit, read_cursor, write_cursor
from testgraph.kernel.schema import Output
from testgraph.textindex.analyser import query_terms
from testgraph.textindex.queries import ids_at
from testgraph.textindex.ranking import Place, Ranking, rank

SIFTED_PER_RESULT = 12
FEW_MATCHES = 5_000
# Sorted by something other than relevance, a row that matches one common word of many must not come first.
SORTED_COVERAGE = 0.5


class SearchResults(Output):
    results: list[Hit]
    next_cursor: str | None
    next: str | None = None


@operation("Search")
def search(read: Read, args: SearchInput) -> SearchResults:
    """Finds experiences and subjects; every argument is optional. Liked in Lisbon: related_to, min_rating, mine.
    Saved last week: since, dates=saved. Best recipes: subject_type, sort=rating. Hits do not reveal a subject's type,
    so you can still classify it blind; fetch gives the whole record."""
    spaces = [read.principal.find_space(args.space).id] if args.space else sorted(read.principal.visible)
    filters = filters_for(read, args)
    terms = query_terms(args.query)
    offset = read_cursor(args.cursor, 0)
    wanted = offset + args.limit + 1
    if not args.query.strip():
        row_ids = _sorted_rows(args, spaces, filters, None, wanted)
    elif args.sort == "relevance":
        row_ids = _fairly_mixed(rank(SearchRow, spaces, terms, favour=True), filters, wanted)
    else:
        row_ids = _sorted_rows(args, spaces, filters, rank(SearchRow, spaces, terms, coverage=SORTED_COVERAGE), wanted)

    hits = fit(hits_for(read, row_ids[offset:][: args.limit], set(terms), filters))
    end = offset + len(hits)
    return SearchResults(
        results=_without_repeats(hits),
        next_cursor=write_cursor(end) if end < len(row_ids) else None,
        next=_guidance(args, hits, more=end < len(row_ids)),
    )


def _fairly_mixed(ranking: Ranking, filters: Filters, wanted: int) -> list[str]:
    """A small space's good matches get at least every other place, however many rows of a large one outscore them."""
    best = _most_relevant(ranking, filters, wanted)
    own = _most_relevant(ranking.favoured, filters, wanted) if ranking.favoured else []
    mixed: dict[str, None] = {}
    for position, row_id in enumerate(best):
        mixed |= dict.fromkeys([row_id, *own[position : position + 1]])
    return list(mixed)[:wanted]


def _most_relevant(ranking: Ranking, filters: Filters, wanted: int) -> list[str]:
    """Sifting the best rows suits a wide filter, and listing its rows a narrow one. Try each in turn, ever further."""
    reach = wanted * SIFTED_PER_RESULT
    while filters.sifting:
        best = ranking.best(reach)
        passed = SearchRow.objects.filter(_at(best), filters.sifting).values_list("space_id", "number", "id")
        ids = {(space_id, number): id for space_id, number, id in passed}
        if len(ids) >= wanted or len(best) < reach:
            return [ids[place] for place in best if place in ids][:wanted]
        reach *= 6
        allowed = SearchRow.objects.filter(filters.seeking, space_id__within=ranking.starts)
        if len(places := list(allowed.values_list("space_id", "number")[: reach + 1])) <= reach:
            ranking.keep_only(places)
            break
    best = ranking.best(wanted)
    ids = ids_at(SearchRow, best)
    return [ids[place] for place in best]


def _sorted_rows(
    args: SearchInput, spaces: list[str], filters: Filters, ranking: Ranking | None, wanted: int
) -> list[str]:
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
        rows = rows.filter(_at(ranking.best(FEW_MATCHES)), filters.sifting)
    else:
        rows = rows.filter(filters.seeking)

    def first_in(space_id: str, condition: Q) -> Iterable[Any]:
        """Each space is read along its own index."""
        ordered = rows.filter(condition, space_id=space_id).values_list(*columns, "number", named=True)
        if ranking is None:
            return ordered[:wanted]
        return list(islice((row for row in ordered.iterator() if ranking.score((space_id, row.number))), wanted))

    # A rating that its person has replaced comes after all the others.
    row_ids: list[str] = []
    for condition in (~is_replaced(), is_replaced()) if args.sort == "rating" else (Q(),):
        if len(row_ids) < wanted:
            in_order = merge(*(first_in(space_id, condition) for space_id in spaces), reverse=descending)
            row_ids += [row.id for row in islice(in_order, wanted)]
    return row_ids[:wanted]


def _without_repeats(hits: list[Hit]) -> list[Hit]:
    """A subject that matched by its name alone says nothing that a hit on one of its experiences does not."""
    told_of = {hit.subject_id for hit in hits if hit.kind == "experience"}
    return list({hit.id: hit for hit in hits if hit.id not in told_of or hit.snippet != hit.title}.values())


def _at(places: list[Place]) -> Q:
    spaces = {space_id for space_id, _ in places}
    each = (Q(space_id=space, number__among=[number for s, number in places if s == space]) for space in spaces)
    return reduce(or_, each, Q(pk__in=[]))


def _guidance(args: SearchInput, hits: list[Hit], *, more: bool) -> str | None:
    notes = {
        "Nothing matched. Try other words or fewer filters.": not hits,
        "Some hits are disputed: fetch the subject_id and tell the user.": any(hit.disputed for hit in hits),
        "Do not repeat a superseded fact: fetch the subject_id for its value now.": any(hit.superseded for hit in hits),
        "An upcoming fact does not hold yet.": any(hit.upcoming for hit in hits),
        "A hit with later_rating was rated anew: go by that one.": any(hit.later_rating for hit in hits),
        "min_rating leaves out unrated experiences; search without it to see those.": args.min_rating and not more,
        "There is more: pass next_cursor as cursor.": more,
    }
    return " ".join(note for note, applies in notes.items() if applies) or None
