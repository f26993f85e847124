"""What to show for a question: its matches, the step of the graph that it implies, and those subjects' present."""

from deliberation.models import Claim
from evidence.models import FACT_KIND
from evidence.recall import cues, wording
from evidence.recall.dates import coming_up
from evidence.recall.findings import LIKELY, SURELY, Findings, heaviest
from evidence.recall.following import follow_links, look_inside_places, reach_next_door
from evidence.recall.matching import Matching
from evidence.recall.page import fading
from evidence.recall.waiting import contradictions
from evidence.recall.words import Words
from testgraph.textindex.meaning.client import State

THE_PERSON = 0.45  # the weight of their own facts, whenever they ask in the first person
# The share of a subject's weight that goes to what the question did not ask for.
FACTS, LATEST_WORDS, RELATIONS = 0.7, 0.65, 0.6
LEAST_SUBJECTS = 9
MOST_LATEST, MOST_NOTES = 4, 300


def answer(found: Findings) -> State:
    """Adds its offers. Returns whether meaning was searched too."""
    selves = found.shelf.selves
    matching = Matching(found)
    matching.search()
    for myself in selves if found.asked.is_personal else ():
        found.reach(myself, THE_PERSON)
        found.starts[myself] = 1
    follow_links(found)
    reach_next_door(found)
    look_inside_places(found, matching)

    best = heaviest(found.subjects, LEAST_SUBJECTS + found.most // 10)
    best += (id for id in selves if id in found.subjects and id not in best)
    for subject_id in best:
        _tell_claims(found, subject_id)
    _tell_latest_words(found, [id for id in best if id not in selves])
    for subject_id, lines in contradictions(found.lines, best):
        found.offer(found.subjects[subject_id], lines)
    if cues.RULES.search(found.asked.query):
        _tell_rules(found)
    if cues.ABOUT_THE_FUTURE.search(found.asked.query):
        for place, lines in enumerate(coming_up(found.lines)):
            found.is_close = True
            found.offer(fading(place), lines)
    return matching.state


def _tell_claims(found: Findings, subject_id: str) -> None:
    shelf, asked, weight = found.shelf, found.asked, found.subjects[subject_id]
    is_self = subject_id in shelf.selves
    # The person has facts on every matter, so a match on one of them says little for the others.
    unasked = min(weight, THE_PERSON) if is_self else weight
    fields = sorted(shelf.fields(subject_id), key=lambda claim: cues.rank_of_field(claim.predicate))
    fits = asked.fit_of(claim.predicate for claim in fields) if is_self or weight >= SURELY else {}
    for place, claim in enumerate(fields):
        fit = fits.get(claim.predicate, 0)
        found.is_close |= fit >= cues.SURE_FIT
        asked_for = fit * max(weight, found.starts.get(subject_id, 0))
        found.offer_claim(max(asked_for, unasked * FACTS * fading(place)), claim)
    _tell_relations(found, subject_id, unasked)

    if asked.is_about_the_past or not fields:
        for place, claim in enumerate(shelf.past_claims(subject_id)):
            said = f"{claim.predicate} {wording.value_of(claim) if claim.kind == FACT_KIND else ''}"
            is_asked_for = claim.predicate in fits or asked.has_words_of(said)
            found.offer_claim(weight * SURELY if is_asked_for else unasked * RELATIONS * fading(place + 3), claim)


def _tell_relations(found: Findings, subject_id: str, weight: float) -> None:
    def joins_findings(claim: Claim) -> bool:
        return all(end in found.subjects or end in found.shelf.selves for end in (claim.about, claim.toward))

    chosen = sorted(found.shelf.relations(subject_id), key=joins_findings, reverse=True)[: found.most // 2]
    found.lines.load_subjects(end for claim in chosen for end in (claim.about, claim.toward))
    for place, claim in enumerate(chosen):
        found.offer_claim(weight * RELATIONS * fading(place), claim)


def _tell_latest_words(found: Findings, subject_ids: list[str]) -> None:
    latest = {id: found.shelf.latest_words(id, MOST_LATEST) for id in subject_ids}
    words = Words(found.lines, (id for ids in latest.values() for id in ids))
    for subject_id, ids in latest.items():
        for place, id in enumerate(ids):
            weight = found.subjects[subject_id] * LATEST_WORDS * fading(place)
            found.offer(weight, words.lines_with(id, found.asked.terms))


def _tell_rules(found: Findings) -> None:
    """A convention seldom has that word in it."""
    told = [id for id, _ in found.shelf.told[:MOST_NOTES]]
    words = Words(found.lines, told)
    rules = [id for id in told if cues.OWN_RULE.search(words.beginning(id))]
    for place, id in enumerate(rules[: found.most]):
        found.offer(LIKELY * fading(place), words.lines_with(id))
