"""The best rows of a ranking that pass the filters."""

from functools import reduce
from operator import or_

from django.db.models import Q

from evidence.models import SearchRow
from evidence.search.filters import Filters
from testgraph.textindex.queries import Place, ids_at
from testgraph.textindex.ranking import Ranking

SIFTED_PER_RESULT, FURTHER = 12, 6
LISTED_FROM = 1_500  # sifting this many rows costs about as much as starting to list those of a wide filter
TELLING_SAMPLE, MOST_GUESSED_FROM = 3, 1_000


def fairly_mixed(ranking: Ranking, filters: Filters, wanted: int) -> dict[Place, str]:
    """A small space's good matches get at least every other place, however many rows of a large one outscore them."""
    best = _most_relevant(ranking, filters, wanted)
    own = _most_relevant(ranking.favoured, filters, wanted) if ranking.favoured is not None else []
    mixed: dict[Place, str] = {}
    for position, row in enumerate(best):
        mixed.update([row, *own[position : position + 1]])
    return dict(list(mixed.items())[:wanted])


def passing_numbers(space_id: str, filters: Filters, *, among: list[int] | None = None) -> list[int]:
    if among is None:
        rows = SearchRow.objects.filter(filters.seeking, space_id__within=[space_id])
    else:
        rows = SearchRow.objects.filter(filters.sifting, space_id=space_id, number__among=among)
    return list(rows.values_list("number", flat=True))


def at_places(places: list[Place]) -> Q:
    spaces = {space_id for space_id, _ in places}
    each = (Q(space_id=space, number__among=[number for s, number in places if s == space]) for space in spaces)
    return reduce(or_, each, Q(pk__in=[]))


def _most_relevant(ranking: Ranking, filters: Filters, wanted: int) -> list[tuple[Place, str]]:
    """Sifting the best rows suits a wide filter, and listing its rows a narrow one. Try each in turn, ever further."""
    reach, sifted = wanted * SIFTED_PER_RESULT, 0
    passed: list[tuple[Place, str]] = []
    while filters.sifting:
        best = ranking.best(reach)
        passed += _passing(best[sifted:], filters)
        if len(passed) >= wanted or len(best) < reach:
            return passed[:wanted]
        sifted = reach
        if len(passed) >= TELLING_SAMPLE and reach <= MOST_GUESSED_FROM:
            reach = 2 * reach * wanted // len(passed)  # at the rate that they pass, with a margin
            continue
        reach *= FURTHER
        if reach <= LISTED_FROM:
            continue
        allowed = SearchRow.objects.filter(filters.seeking, space_id__within=ranking.starts)
        if len(places := list(allowed.values_list("space_id", "number")[: reach + 1])) <= reach:
            ranking.keep_only(places)
            break
    best = ranking.best(wanted)
    ids = ids_at(SearchRow, best)
    return [(place, ids[place]) for place in best]


def _passing(places: list[Place], filters: Filters) -> list[tuple[Place, str]]:
    rows = SearchRow.objects.filter(at_places(places), filters.sifting).values_list("space_id", "number", "id")
    ids = {(space_id, number): id for space_id, number, id in rows}
    return [(place, ids[place]) for place in places if place in ids]
