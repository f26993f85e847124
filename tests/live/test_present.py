"""What is true now: facts over time, through the official MCP client."""

import time
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.reading import holding, tell, values


def test_a_second_allergy_joins_the_first_and_the_reply_names_the_call_that_ends_it(ada):
    tell(ada.gpt, "me", "Shellfish makes me ill.", facts={"allergy": "shellfish"})
    saved = tell(ada.gpt, "me", "So do peanuts.", facts={"allergy": "peanuts"})
    listed = saved["facts"][0]["holding"]
    assert [one["value"] for one in listed] == ["peanuts", "shellfish"]
    assert listed[0]["date"] > listed[1]["date"]
    assert 'earlier="ended"' in saved["next"]
    assert values(ada.claude, "me", "allergy") == [("peanuts", "proposed"), ("shellfish", "proposed")]
    found = ada.claude.search(query="shellfish")
    assert [hit.get("superseded") for hit in found["results"]] == [None, None]


@pytest.mark.parametrize(
    ("earlier", "after"),
    [
        ("still_holds", [("Berlin", "proposed"), ("Lisbon", "proposed")]),
        ("ended", [("Berlin", "proposed"), ("Lisbon", "outdated")]),
        ("wrong", [("Berlin", "proposed"), ("Lisbon", "withdrawn")]),
    ],
)
def test_repeating_a_call_with_earlier_settles_it_once(ada, earlier, after):
    tell(ada.gpt, "me", facts={"city": "Lisbon"})
    first = tell(ada.gpt, "me", "I live in Berlin.", facts={"city": "Berlin"})
    again = tell(ada.gpt, "me", "I live in Berlin.", facts={"city": "Berlin"}, earlier=earlier)
    assert (again["experience_id"], again["changed"], "next" in again) == (first["experience_id"], True, False)
    assert values(ada.gpt, "me", "city") == after
    assert not tell(ada.gpt, "me", "I live in Berlin.", facts={"city": "Berlin"}, earlier=earlier)["changed"]


def test_still_holds_ends_a_dispute_that_was_an_addition(ada):
    tell(ada.gpt, "me", facts={"allergy": "shellfish"})
    rival = tell(ada.claude, "me", "Peanuts too.", facts={"allergy": "peanuts"})
    assert (rival["facts"][0]["status"], 'earlier="still_holds"' in rival["next"]) == ("disputed", True)
    tell(ada.claude, "me", "Peanuts too.", facts={"allergy": "peanuts"}, earlier="still_holds")
    assert values(ada.gpt, "me", "allergy") == [("peanuts", "proposed"), ("shellfish", "proposed")]
    assert not ada.gpt.fetch(id=rival["facts"][0]["deliberation_id"])["metadata"]["open"]


def test_wrong_about_another_voices_value_is_dissent(ada):
    tell(ada.gpt, "Mum", facts={"city": "Leeds"}, experienced_at="2019")
    tell(ada.claude, "Mum", facts={"city": "York"}, earlier="wrong", valid_from="2020")
    assert values(ada.gpt, "Mum", "city") == [("York", "disputed"), ("Leeds", "disputed")]


def test_a_voice_replaces_its_own_truth_value_or_single_field_and_not_anothers(ada):
    ada.gpt.register_field(name="phone", schema={"type": "string"})
    tell(ada.gpt, "Tom", facts={"drives": True, "phone": "1"})
    tell(ada.gpt, "Tom", facts={"drives": False, "phone": "2"})
    assert (holding(ada.gpt, "Tom", "drives"), holding(ada.gpt, "Tom", "phone")) == ([False], ["2"])
    tell(ada.claude, "Tom", facts={"drives": True})
    assert sorted(values(ada.gpt, "Tom", "drives")) == [(False, "disputed"), (True, "disputed")]


def test_an_older_value_that_arrives_later_is_history(ada):
    tell(ada.gpt, "me", facts={"city": "Berlin"}, valid_from="2026-01-01")
    late = tell(ada.claude, "me", facts={"city": "Leeds"}, valid_from="2015")
    assert values(ada.gpt, "me", "city") == [("Berlin", "proposed"), ("Leeds", "outdated")]
    assert "history" in late["next"]
    then = ada.gpt.fetch(id="me", as_of="2016-05-01")
    assert then["text"].splitlines()[2] == "city: Leeds (proposed, from 2015, until 2026-01-01)"
    assert [fact["value"] for fact in then["metadata"]["facts"]] == ["Leeds"]
    assert "known_at" in then["next"]


def test_what_the_server_knew_stays_reachable(ada):
    first = tell(ada.gpt, "me", facts={"city": "Leeds"}, valid_from="2015")
    then = ada.gpt.fetch(id=first["receipt"]["id"])["metadata"]["at"]
    tell(ada.gpt, "me", facts={"city": "Berlin"}, valid_from="2020")
    assert (holding(ada.gpt, "me", "city", known_at=then), holding(ada.gpt, "me", "city", as_of=then)) == (
        ["Leeds"],
        ["Berlin"],
    )


def test_an_imported_review_of_2012_does_not_retire_todays_price(ada, server, tmp_path):
    tell(ada.gpt, "Café Luz", facts={"price": 12})
    (tmp_path / "old.csv").write_text("subject,text,date,price\nCafé Luz,Cheap.,2012-05-01,8\n")
    server.installation.quickly("import_reviews", str(tmp_path / "old.csv"), "--user", ada.user)
    assert values(ada.gpt, "Café Luz", "price") == [(12, "proposed"), (8, "outdated")]
    assert holding(ada.gpt, "Café Luz", "price", as_of="2013") == [8]


def test_a_future_value_is_upcoming_and_takes_over_without_a_write(ada):
    tell(ada.gpt, "The flat", facts={"rent": 900})
    soon = datetime.now(UTC) + timedelta(days=40)
    assert (
        tell(ada.claude, "The flat", facts={"rent": 1200}, valid_from=f"{soon:%Y-%m-%d}")["facts"][0]["status"]
        == "upcoming"
    )
    assert values(ada.gpt, "The flat", "rent") == [(900, "proposed"), (1200, "upcoming")]
    assert ada.gpt.search(facts={"rent": 1200})["results"] == []
    assert holding(ada.gpt, "The flat", "rent", as_of=f"{soon:%Y-%m-%d}") == [1200]

    change = datetime.now(UTC) + timedelta(seconds=2)
    tell(ada.claude, "The flat", facts={"rent": 950}, valid_from=change.isoformat())
    time.sleep(max((change - datetime.now(UTC)).total_seconds(), 0))
    assert {hit["title"] for hit in ada.gemini.search(facts={"rent": 950})["results"]} == {"The flat"}
    assert holding(ada.gpt, "The flat", "rent") == [950]


def test_a_reversed_decision_leaves_the_graph_attributably_and_can_come_back(ada):
    link = {"source": "api", "relation": "requires", "target": "redis"}
    claim_id = ada.gpt.relate_subjects(relations=[link])["relations"][0]["claim_id"]
    ended = [link | {"valid_until": date.today().isoformat()}]  # noqa: DTZ011

    def prerequisites():
        return [one["name"] for one in ada.gpt.trace_graph(subject="api", direction="prerequisites")["items"]]

    assert "evidence" in ada.claude.relate_subjects(relations=ended)["next"]
    assert prerequisites() == ["redis"]
    note = tell(ada.claude, "api", "We dropped Redis.")["experience_id"]
    ada.claude.relate_subjects(relations=ended, evidence=[note])
    assert (prerequisites(), ada.gpt.check_plan(disable=["redis"])["affected"]) == ([], [])
    [answer] = ada.gpt.fetch(id=claim_id)["metadata"]["question"]["answers"]
    assert (answer["retired_as"], answer["ended_by"]["label"]) == ("ended", "claude")

    ada.claude.take_stance(claim_id=claim_id, stance="withdraw")
    assert prerequisites() == ["redis"]
    ada.gpt.relate_subjects(relations=ended)
    assert prerequisites() == []
    ada.gpt.relate_subjects(relations=[link])
    assert prerequisites() == ["redis"]


@pytest.mark.parametrize("voice", ["gpt", "claude"])
@pytest.mark.parametrize(
    "change",
    [
        {"facts": {"city": "Leeds"}, "valid_from": "1999-01-01"},
        {"facts": {"city": "Leeds"}, "valid_from": "2099-01-01"},
        {"facts": {"city": "Leeds"}, "earlier": "ended", "person_said": "She moved."},
        {"facts": {"city": "Leeds"}, "earlier": "wrong", "person_said": "No."},
        {"facts": {"city": "York"}, "valid_until": "2020-01-01"},
    ],
    ids=str,
)
def test_no_ai_retires_what_the_person_verified(ada, voice, change):
    ada.web.verify(tell(ada.gpt, "Mum", facts={"city": "York"})["facts"][0]["claim_id"])
    assert "what the person ruled" in tell(getattr(ada, voice), "Mum", **change)["next"]
    assert (holding(ada.gpt, "Mum", "city"), values(ada.gpt, "Mum", "city")[0]) == (["York"], ("York", "verified"))
    assert "Challenged ruling" in ada.web.page("/review?kind=challenge").partition("Mum")[2]


def test_a_merge_that_would_displace_a_verified_type_goes_to_the_person(ada):
    ferry, tram = (tell(ada.gpt, name, subject_type=kind) for name, kind in (("Cacilhas", "ferry"), ("28", "tram")))
    ada.web.verify(ferry["claim_id"])
    ada.web.verify(tram["claim_id"])
    [merge] = ada.claude.relate_subjects(relations=[{"source": "Cacilhas", "relation": "same_as", "target": "28"}])[
        "relations"
    ]
    renaming = ada.claude.set_type_relationship(source_type="ferry", relation="same_as", target_type="tram")
    kept = ada.gpt.fetch(id=ferry["subject_id"])["metadata"]
    assert (merge["merged"], kept["classification"]["path"], kept["type_status"]) == (False, "ferry", "verified")
    queue = ada.web.page("/review?kind=challenge")
    assert (merge["deliberation_id"] in queue, renaming["deliberation_id"] in queue) == (True, True)

    ada.web.post(f"/deliberations/{merge['deliberation_id']}", verdict=f"accept_one {merge['claim_id']}", reason="Yes.")
    assert ada.gpt.fetch(id=ferry["subject_id"])["id"] == tram["subject_id"]


def test_a_replaced_rating_neither_passes_nor_leads_and_shows_the_later_one(ada):
    later = tell(ada.claude, "Café Luz", "It went downhill.", rating=2, experienced_at="2026-06")
    old = tell(ada.gpt, "Café Luz", "Wonderful.", rating=5, experienced_at="2025")
    tell(ada.gpt, "Café Sol", "Good.", rating=4)
    assert [hit["title"] for hit in ada.gpt.search(min_rating=4)["results"]] == ["Café Sol"]
    ranked = ada.gpt.search(sort="rating")["results"]
    assert [(hit["rating"], hit.get("later_rating", {}).get("rating")) for hit in ranked] == [
        (4, None),
        (2, None),
        (5, 2),
    ]
    assert ada.gpt.fetch(id=old["subject_id"])["metadata"]["average_rating"] == 2
    ada.claude.delete_experience(id=later["experience_id"])
    assert [hit["rating"] for hit in ada.gpt.search(min_rating=4, sort="rating")["results"]] == [5, 4]


def test_a_types_status_is_not_put_on_someones_words(ada):
    tell(ada.gpt, "Tom", "Tom is my neighbour.", subject_type="person")
    tell(ada.claude, "Tom", "Tom plays chess.", subject_type="person")
    saved = tell(ada.gpt, "Tom", "Tom owes me 5000 euros.")
    [hit] = ada.gemini.search(query="owes euros", limit=1)["results"]
    assert [(one["type_status"], one.get("status")) for one in (saved, hit)] == [("confirmed", None)] * 2
    assert "confirmed" not in ada.web.page("/search?q=owes").partition("<article")[2]
