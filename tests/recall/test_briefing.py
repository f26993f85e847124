"""`recall` without a query."""

import random
from datetime import date

import pytest

from evidence.recall.dates import day_in, days_named_in
from tests.recall.reading import day, lines_with, recalled, section


@pytest.fixture
def life(gpt, claude):
    gpt.save("me", "I live in Leeds.", facts={"city": "Leeds", "allergy": "shellfish"}, experienced_at="2020")
    gpt.save("me", "Please use metric units.", origin="verbatim")
    gpt.save("coffee", "I always take oat milk.", origin="verbatim")
    gpt.save("me", "Moved.", facts={"city": "Berlin"}, valid_from=day(-10))
    claude.relate(("Imogen", "sister_of", "me"))
    claude.enrich_subject(subject="Imogen", facts={"birthday": f"1992{day(20)[4:]}", "diet": "vegan"})
    claude.save("Passport", facts={"expires": day(200), "issued": day(-3000)})
    claude.save("Flat", facts={"rent": 1200}, valid_from=day(40))
    claude.save("Dentist", "A check-up.", experienced_at=day(5))
    gpt.save("Mum", facts={"city": "Whitby"})
    claude.save("Mum", facts={"city": "York"})


def test_the_briefing_has_each_of_its_parts(gemini, life):
    text = recalled(gemini)
    assert lines_with(section(text, "The person now"), 'me city: "Berlin"')
    assert lines_with(section(text, "The person now"), 'me allergy: "shellfish"')
    assert len(lines_with(section(text, "Preferences"), "[person via gpt, exp_")) == 2
    assert lines_with(section(text, "Closest"), '"Imogen" sister_of me')
    coming = section(text, "Coming up").splitlines()[1:]
    assert [line.split('"')[1] for line in coming] == ["Dentist", "Imogen", "Flat", "Passport"]
    assert "(in 20 days)" in coming[1]
    assert lines_with(section(text, "Waiting"), '"Mum" city is unsettled', "dlb_")
    assert lines_with(section(text, "Lately"), 'city: "Leeds"', "NO LONGER HOLDS")
    assert lines_with(text, "Leeds") == lines_with(text, "Leeds", "NO LONGER HOLDS")


@pytest.mark.parametrize(
    "query", ["What do you know about me?", "who am I", "me", "私について何を知っていますか", "  "]
)
def test_asking_about_oneself_gives_the_briefing(gemini, life, query):
    assert recalled(gemini, query) == recalled(gemini)


def test_a_question_about_the_future_gives_the_dates(gemini, life):
    assert lines_with(recalled(gemini, "Anything coming up?"), "Passport", "in 200 days")


def test_a_subject_that_an_ai_made_for_the_person_is_briefed_too(gpt, owner):
    gpt.save(owner.name, facts={"city": "Porto"})
    assert lines_with(section(recalled(gpt), "The person now"), f'"{owner.name}" (perhaps the person) city: "Porto"')
    gpt.relate((owner.name, "cousin_of", "me"))
    assert "Porto" not in section(recalled(gpt), "The person now")


def test_an_empty_memory_says_so(gpt):
    assert recalled(gpt).splitlines()[1:] == ["Nothing is stored yet."]


def test_an_allergy_is_the_last_fact_to_go_and_the_others_are_named(gpt):
    gpt.enrich_subject(subject="me", facts={"allergy": "shellfish"})
    gpt.enrich_subject(subject="me", facts={f"fact_{number}": number for number in range(60)})
    text = recalled(gpt, max_bytes=1000)
    shown = len(lines_with(text, "clm_"))
    assert lines_with(text, "shellfish")
    assert text.splitlines()[-1].startswith(f"Left out: at least {61 - shown} lines, {61 - shown} on me (facts: fact_")


@pytest.mark.parametrize(
    ("value", "yearly", "found"),
    [
        ("2027-03-04", False, date(2027, 3, 4)),
        ("2027-03-04T23:30+09:00", False, date(2027, 3, 4)),
        ("4 March 2027", False, date(2027, 3, 4)),
        ("March 4", True, date(2000, 3, 4)),
        ("--02-29", True, date(2000, 2, 29)),
        ("2027-03", False, date(2027, 3, 1)),
        ("March 4", False, None),
        ("March", True, None),
        ("1958-03", True, None),
        ("03/04/2027", False, None),
        ("room 2027", False, None),
        (2027, False, None),
    ],
)
def test_a_value_is_a_date_only_if_it_is_plainly_one(value, yearly, found):
    assert day_in(value, yearly=yearly) == found


def test_a_date_or_a_warning_in_plain_words_is_briefed(gpt):
    gpt.save("me", "Penicillin once gave me hives.", experienced_at="2015")
    gpt.enrich_subject(subject="me", facts={f"fact_{number}": number for number in range(40)})
    gpt.save("API v1", f"Sunset on {day(60)}.")
    gpt.save("API v0", f"Sunset on {day(-60)}.")
    text = recalled(gpt)
    assert lines_with(section(text, "The person now"), "Penicillin")
    assert [line.split('"')[1] for line in section(text, "Coming up").splitlines()[1:]] == ["API v1"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Booked for January 8, 2027, then 3rd March.", [date(2027, 1, 8), date(2027, 3, 3)]),
        ("2027年1月8日に検査", [date(2027, 1, 8)]),
        ("We met on 3 September.", []),
        ("Marta 3 and 31 February 2027", []),
    ],
)
def test_days_are_found_in_words(text, found):
    assert list(days_named_in(text, date(2026, 12, 1))) == found


def test_no_jumble_of_date_words_gives_a_day_that_it_does_not_name():
    rng = random.Random(0)
    pieces = ["2027", "0000", "9999", "31", "29", "0", "1e5", "Feb", "March", "Mon", "UTC", "+99", "年", *" -/:.,T"]
    days = 0
    for _ in range(3_000):
        text = "".join(rng.choices(pieces, k=rng.randint(2, 8)))
        for found in (day_in(text, yearly=False), *days_named_in(text, date(2026, 12, 1))):
            if found and found.day > 1:
                days += 1
                assert str(found.day) in text, text
    assert days > 0
