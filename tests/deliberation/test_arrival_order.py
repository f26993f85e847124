"""The same dated statements give the same present, and the same past, in whatever order they arrive."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deliberation.rule import Answer, Authority, Dating, Position, judge_at
from tests.reading import tell, values

NOW = datetime(2026, 1, 1, tzinfo=UTC)
YEARS = [str(year) for year in (2010, 2014, 2018, 2022, 2090)]
DATINGS = st.one_of(
    st.builds(
        Dating,
        valid_from=st.sampled_from(YEARS),
        valid_until=st.sampled_from(["", "", "2095-01-01"]),
        earlier=st.sampled_from(["", "", "still_holds"]),
        authority=st.sampled_from([Authority.NONE, Authority.EVIDENCE]),
    ),
    st.builds(Dating, observed_at=st.sampled_from(YEARS[:-1]), earlier=st.sampled_from(["", "", "still_holds"])),
    st.builds(
        Dating, valid_from=st.just("2008"), valid_until=st.sampled_from(YEARS), authority=st.just(Authority.EVIDENCE)
    ),
)
STATEMENTS = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xyz"), DATINGS), min_size=1, max_size=8)


def present(statements, moment):
    answers = [Answer(value, value) for value in dict.fromkeys(value for _, value, _ in statements)]
    positions = [
        Position(voice, value, family=voice, blind=True, at=NOW + timedelta(seconds=arrival), dating=dating)
        for arrival, (voice, value, dating) in enumerate(statements)
    ]
    judgement = judge_at(moment, answers, positions)
    leads = judgement.headline_id if judgement.status not in ("retired", "upcoming") else None
    return leads, {id: (verdict.status, verdict.dates[:3]) for id, verdict in judgement.verdicts.items()}


@given(STATEMENTS, st.randoms(), st.sampled_from([2012, 2020, 2027, 2091]))
def test_the_rule_does_not_depend_on_arrival(statements, shuffling, year):
    moment = NOW.replace(year=year)
    assert present(shuffling.sample(statements, len(statements)), moment) == present(statements, moment)


@given(STATEMENTS)
def test_a_value_stops_only_when_someone_says_so(statements):
    nobody_says_so = [(voice, value, Dating(observed_at=dating.observed_at)) for voice, value, dating in statements]
    _, verdicts = present(nobody_says_so, NOW + timedelta(days=1))
    assert "retired" not in {status for status, _ in verdicts.values()}


@pytest.mark.parametrize("seed", range(8))
def test_saves_in_any_order_give_the_same_present_and_past(gpt, claude, gemini, seed):
    dice = random.Random(seed)
    gpt.register_field(name="price", schema={})
    statements = []
    for year in dice.sample([*range(2005, 2026), 2090, 2091], 7):
        dates = {"valid_from" if year > 2026 or dice.random() < 0.6 else "experienced_at": f"{year}-03-01"}
        if "valid_from" in dates and dice.random() < 0.3:
            dates["valid_until"] = f"{year + dice.randint(1, 6)}-06-01"
        earlier = dice.choice([None, None, None, "still_holds", "ended"])
        value = dice.choice(["Leeds", "York", "Bath"])
        facts = {"city": value, "price": len(value) + dice.randint(0, 1), "open": dice.random() < 0.5}
        statements.append((dice.choice([gpt, claude, gemini]), {"facts": facts, "earlier": earlier, **dates}))

    def after(order, subject):
        for ai, statement in order:
            tell(ai, subject, **statement)
        return [
            [(value, status in ("retired", "outdated", "ended", "upcoming") and status) for value, status in found[:1]]
            + sorted(
                (value, _without_blindness(status)) for value, status in found if status not in ("outdated", "ended")
            )
            for field in ("city", "price", "open")
            for when in ({}, {"as_of": "2015"}, {"as_of": "2090-12-01"})
            for found in [values(gpt, subject, field, **when)]
        ]

    first = after(statements, "First")
    for number in range(3):
        assert after(dice.sample(statements, len(statements)), f"Shuffle {number}") == first


def _without_blindness(status):
    """Who had seen whose answer does depend on the order, and so does confirmation."""
    return status if status == "upcoming" else "stands"
