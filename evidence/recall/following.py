"""The step of the graph that a question implies."""

from collections import Counter

from evidence import queries
from evidence.models import FACT_KIND, LOCATED_IN, PART_OF
from evidence.recall.cues import SURE_FIT
from evidence.recall.findings import FEW, LIKELY, PERHAPS, SURELY, Findings, heaviest
from evidence.recall.matching import Matching
from evidence.recall.page import fading

STEPS = 2
MOST_INSIDE = 5_000


def follow_links(found: Findings) -> None:
    """A sister is at the end of a link that the question names, and her son is two such steps away."""
    done: set[str] = set()
    for _ in range(STEPS):
        starts = heaviest({id: weight for id, weight in found.starts.items() if id not in done}, FEW)
        done.update(starts)
        links = [(start, claim, end) for start in starts for claim, end in found.shelf.neighbours(start)]
        fits = found.asked.fit_of(claim.predicate for _, claim, _ in links)
        followed: Counter[tuple[str, str]] = Counter()
        for start, claim, end in links:
            if fit := fits.get(claim.predicate):
                weight = found.starts[start] * fit * fading(followed[start, claim.term])
                followed[start, claim.term] += 1
                found.is_close |= fit >= SURE_FIT
                found.offer_claim(weight, claim)
                if end not in found.shelf.selves and followed[start, claim.term] <= FEW:
                    found.reach(end, weight * SURELY, as_start=True)
                    _reach_its_place(found, end, weight * SURELY)


def reach_next_door(found: Findings) -> None:
    """Whatever their links are called, the few things beside a good match may be what is asked about."""
    selves = found.shelf.selves
    for start in heaviest(found.starts, FEW):
        others = {id for _, id in found.shelf.neighbours(start)}.difference(selves)
        if start not in selves and len(others) <= FEW:
            for id in sorted(others):
                found.reach(id, found.starts[start] * PERHAPS)


def look_inside_places(found: Findings, matching: Matching) -> None:
    shelf = found.shelf
    for place_id in heaviest(found.places, 2 * FEW):
        inward = (one for one in shelf.relations(place_id) if one.toward == place_id and one.holds)
        if not (placings := [one for one in inward if one.term in (LOCATED_IN, PART_OF)]):
            continue
        weight = found.places[place_id] * LIKELY
        inside = {one.subject_id for one in queries.subjects_inside([place_id], shelf.space_ids)[:MOST_INSIDE]}
        matching.search_among(inside - {place_id}, weight, FEW)
        # Whatever their words, the things that are right there answer "what is near?".
        for number, claim in enumerate(placings[:FEW]):
            found.reach(claim.about, weight * LIKELY * fading(number))
        for claim in placings:
            found.offer_claim(min(weight, found.subjects.get(claim.about, 0)), claim)


def _reach_its_place(found: Findings, subject_id: str, weight: float) -> None:
    """It may be a place, or be in one: "near work" means where the employer is."""
    found.reach_place(subject_id, weight)
    for claim, other in found.shelf.neighbours(subject_id):
        if claim.about == subject_id and (claim.kind == FACT_KIND or claim.term == LOCATED_IN):
            found.offer_claim(weight * SURELY, claim)
            found.reach_place(other, weight * SURELY)
