""" "me", corrections in chat, and saves that keep the words, through the official MCP client."""

import pytest

from tests.cast import CLAUDE, GPT
from tests.harness.client import Refused
from tests.reading import holding, tell, values


def test_three_ais_names_for_the_person_are_one_subject(ada):
    unused = ada.gpt.resolve_subject(name="me")["match"]["id"]
    assert ada.gpt.fetch(id=unused)["metadata"]["experience_count"] == 0
    saves = [tell(ada.claude, name) for name in ("Me", "User", "the user", "I", "myself", "私", unused)]
    assert {saved["subject_id"] for saved in saves} == {unused}
    assert tell(ada.gpt, "user", context="billing database")["subject_id"] != unused

    by_name = tell(ada.gemini, ada.user.title(), facts={"city": "Lisbon"})
    assert by_name["near_matches"][0]["id"] == unused
    assert tell(ada.gpt, "me")["near_matches"][0]["id"] == by_name["subject_id"]
    ada.gpt.relate_subjects(relations=[{"source": "me", "relation": "same_as", "target": by_name["subject_id"]}])
    assert (tell(ada.gpt, ada.user)["subject_id"], holding(ada.gpt, "me", "city")) == (unused, ["Lisbon"])


def test_in_a_team_me_is_the_callers_person(connect):
    ann, bob = connect("ann", GPT, "--space", "selves"), connect("bob", CLAUDE, "--space", "selves")
    hers, his = (tell(ai, "me", facts={"editor": editor}) for ai, editor in ((ann, "vim"), (bob, "emacs")))
    assert (holding(ann, "me", "editor"), holding(bob, "me", "editor")) == (["vim"], ["emacs"])
    assert tell(bob, "Ann")["subject_id"] == hers["subject_id"]
    assert tell(bob, "user")["subject_id"] not in (hers["subject_id"], his["subject_id"])


def test_a_save_shows_what_it_attached_to_and_stays_blind(ada):
    tell(ada.gpt, "Marta", "Marta is my sister.", subject_type="person", facts={"home_city": "Porto"})
    saved = tell(ada.claude, "Marta", "Marta from accounting.", facts={"city": "Faro"})
    assert (saved["attached_to"]["earlier_text"], saved["attached_to"]["fact_names"]) == (
        "Marta is my sister.",
        ["home_city"],
    )
    assert "Porto" not in str(saved)
    assert ada.claude.enrich_subject(subject="Marta", facts={"home_city": "Porto"})["status"] == "confirmed"
    assert ada.claude.classify_subject(subject="Marta", subject_type="person")["status"] == "confirmed"


def test_forget_that_works_in_any_chat_and_takes_the_claims_along(ada):
    saved = tell(ada.gemini, "me", "I react to antibiotics.", facts={"allergy": "penicillin"})
    ada.gpt.answer_work(
        answers=[{"question_id": ada.gpt.list_work()["items"][0]["question_id"], "answer": "Penicillin"}]
    )
    with pytest.raises(Refused, match=r"FORBIDDEN.*person_said"):
        ada.claude.delete_experience(id=saved["experience_id"])
    assert "undo" in ada.claude.delete_experience(id=saved["experience_id"], person_said="Forget that.")["note"]
    assert ada.gpt.search(query="penicillin allergy")["results"] == []
    assert "penicillin" not in str([ada.gpt.fetch(id="me"), ada.gpt.list_work(), ada.gpt.list_fields()]).lower()

    ada.gpt.correct_experience(id=saved["experience_id"], restore=True, person_said="Bring it back.")
    assert values(ada.gpt, "me", "allergy")[0] == ("penicillin", "confirmed")


def test_mum_never_lived_in_leeds_takes_one_call_and_is_no_ruling(ada):
    leeds = tell(ada.gpt, "Mum", facts={"city": "Leeds"})["facts"][0]["claim_id"]
    tell(ada.gemini, "Mum", facts={"city": "Leeds"})
    words = "No, Mum never lived in Leeds."
    ada.claude.enrich_subject(subject="Mum", facts={"city": "York"}, earlier="wrong", person_said=words)
    assert values(ada.gpt, "Mum", "city") == [("York", "proposed"), ("Leeds", "overturned")]
    [york, _] = ada.gpt.fetch(id=leeds)["metadata"]["question"]["answers"]
    assert (york["person_said"]["text"], york["person_said"]["relayed_by"]) == (words, "claude")
    assert holding(ada.gpt, "Mum", "city", as_of="2030") == ["York"]


def test_the_persons_words_overturn_a_type_and_end_a_relation(ada):
    cat = tell(ada.gpt, "Tom", subject_type="person")
    tell(ada.gemini, "Tom", subject_type="person")
    assert (
        ada.claude.classify_subject(subject="Tom", subject_type="cat", person_said="Tom is my cat.")["status"]
        == "proposed"
    )
    ada.claude.classify_subject(subject="Tom", subject_type="cat", reason="He purrs.")
    assert ada.gpt.fetch(id=cat["claim_id"])["metadata"]["retired_as"] == "overturned"

    job = {"source": "me", "relation": "works_at", "target": "Lantern"}
    ada.gpt.relate_subjects(relations=[job])
    ended = ada.claude.relate_subjects(relations=[job], valid_until="2026-06", person_said="I left in June.")
    assert (ended["status"], ada.gpt.trace_graph(subject="me", direction="neighbours")["total"]) == ("retired", 0)


def test_the_persons_words_have_no_power_in_a_team(connect):
    ann, other = connect("ann", GPT, "--space", "words"), connect("ann", CLAUDE, "--space", "words")
    saved = tell(ann, "Build", facts={"tool": "make"})
    with pytest.raises(Refused, match=r"FORBIDDEN.*only in the personal space"):
        other.delete_experience(id=saved["experience_id"], person_said="Forget it.")
    reply = other.take_stance(claim_id=saved["facts"][0]["claim_id"], stance="disagree", person_said="No.")
    assert (reply["status"], "person_said was not used" in reply["note"]) == ("disputed", True)


def test_moving_an_experience_moves_what_was_claimed_with_it(ada):
    tell(ada.gpt, "Marta", "Marta is my sister.", facts={"city": "Porto"})
    details = {
        "facts": {"allergy": "nuts"},
        "subject_type": "colleague",
        "located_in": "Faro",
        "identifiers": {"staff": 7},
    }
    misfiled = tell(ada.gemini, "Marta", "Marta from accounting avoids nuts.", **details)
    moved = ada.claude.correct_experience(
        id=misfiled["experience_id"], subject="Marta Silva", person_said="Other Marta."
    )
    sister, colleague = (ada.gpt.fetch(id=one["subject_id"])["metadata"] for one in (misfiled, moved))
    assert ([fact["value"] for fact in sister["facts"]], sister["relations"]) == (["Porto"], [])
    assert (sister["type_status"], sister["identifiers"]) == ("unclassified", {})
    assert ([fact["value"] for fact in colleague["facts"]], colleague["relations"][0]["target"]) == (["nuts"], "Faro")
    assert (colleague["classification"]["path"], colleague["identifiers"]) == ("colleague", {"staff": "7"})


def test_aliases_and_identifiers_are_attributed_and_can_be_withdrawn(ada):
    tram, ferry = (tell(ada.gpt, name)["subject_id"] for name in ("Tram 28", "Ferry"))
    given = ada.claude.enrich_subject(subject=tram, aliases=["the boat", "Ferry"], identifiers={"line": "82"})
    assert (given["near_matches"][0]["id"], tell(ada.gpt, "Ferry", "Again.")["subject_id"]) == (ferry, ferry)
    named_by = ada.gpt.fetch(id=tram)["metadata"]["named_by"]
    assert {(one["value"], one["author"]["label"]) for one in named_by} == {
        (n, "claude") for n in ("the boat", "Ferry", "82")
    }

    with pytest.raises(Refused, match="FORBIDDEN"):
        ada.gpt.enrich_subject(subject=tram, withdraw_aliases=["the boat"])
    ada.claude.enrich_subject(subject=tram, withdraw_aliases=["The Boat"])
    assert ada.gpt.search(query="boat")["results"] == []
    assert tell(ada.gpt, "the boat")["subject_created"]
    with pytest.raises(Refused, match=r"CONFLICT.*withdraw_identifiers"):
        ada.gpt.enrich_subject(subject=tram, identifiers={"line": "28"})
    right = {"identifiers": {"line": "28"}, "withdraw_identifiers": {"line": "82"}}
    ada.gpt.enrich_subject(subject=tram, **right, person_said="It is line 28.")
    assert ada.gpt.fetch(id=tram)["metadata"]["identifiers"] == {"line": "28"}


def test_a_type_under_another_parent_does_not_lose_the_words(ada):
    tell(ada.gpt, "Dune", subject_type="media > book")
    saved = tell(ada.claude, "Emma", "I loved it.", subject_type="product > book", facts={"pages": 474, "isbn": None})
    assert (ada.gpt.fetch(id=saved["experience_id"])["text"], holding(ada.gpt, "Emma", "pages")) == (
        "I loved it.",
        [474],
    )
    the_type, the_fact = saved["unsettled"]
    assert (saved["type_status"], the_type["candidates"][0]["path"], the_fact["field"]) == (
        "unclassified",
        "media > book",
        "isbn",
    )
    assert the_type["settle_with"].startswith(f'classify_subject(subject="{saved["subject_id"]}"')
    assert ada.gpt.resolve_subject_type(term="product")["match"] is None
    settled = ada.claude.classify_subject(subject=saved["subject_id"], subject_type=the_type["candidates"][0]["id"])
    assert settled["status"] == "proposed"


def test_a_new_place_without_a_parent_is_pointed_out_once(ada):
    assert "related_to" in tell(ada.gpt, "Café Luz", located_in="Alfama")["next"]
    assert "related_to" not in tell(ada.gpt, "Bakery", located_in="Alfama").get("next", "")


def test_values_and_arguments_as_models_send_them(ada):
    tell(
        ada.gpt,
        1984,
        "Bleak.",
        facts={"cuisine": "Italian", "stars": 4, "code": "007"},
        rating=0,
        context="",
        located_in="null",
    )
    again = tell(
        ada.claude, "1984", facts={"Cuisine": "italian", "stars": "4", "code": 7}, subject_type="null", context="NULL"
    )
    assert [fact["status"] for fact in again["facts"]] == ["confirmed", "confirmed", "disputed"]
    assert values(ada.gpt, "1984", "cuisine") == [("Italian", "confirmed"), ("italian", "confirmed")]
    assert ada.gpt.list_root_subject_types(cursor="")["items"] == []
    assert ada.gpt.enrich_subject(subject=1984, aliases="Nineteen Eighty-Four")["aliases"] == ["Nineteen Eighty-Four"]
    assert "rating" not in ada.gpt.search(query="bleak", since="", limit=1)["results"][0]

    ada.gpt.register_field(name="branch", schema={"type": "string", "caseSensitive": True})
    tell(ada.gpt, "Repo", facts={"branch": "Main", "tags": ["vegan", "quick"]})
    assert tell(ada.claude, "Repo", facts={"branch": "main"})["facts"][0]["status"] == "disputed"
    assert {hit["title"] for hit in ada.gpt.search(facts={"tags": "Vegan"})["results"]} == {"Repo"}
    assert ada.gpt.search(facts={"tags": ["vegan", "slow"]})["results"] == []

    spellings = [{"source": "me", "relation": name, "target": "Lantern"} for name in ("works_at", "worksAt")]
    assert len({one["claim_id"] for one in ada.gpt.relate_subjects(relations=spellings)["relations"]}) == 1
    assert ada.gpt.relate_subjects(relations={"source": "walk", "relation": "calls", "target": "walk"})["changed"]


@pytest.mark.parametrize(
    ("given", "found_in", "missed_in"),
    [
        ("2019", ("2019-06-01", "2019-06-30"), ("2020", "2021")),
        ("2019-06", ("2019", "2019"), ("2019-07-01", "2019-12-31")),
        ("2025-03-31T08:00:00+09:00", ("2025-03-31", "2025-03-31"), ("2025-03-30", "2025-03-30")),
        ("2025-03-31T22:00:00-08:00", ("2025-03", "2025-03"), ("2025-04-01", "2025-04-01")),
    ],
)
def test_a_date_is_kept_at_its_precision_and_found_on_the_day_it_was_lived(ada, given, found_in, missed_in):
    saved = tell(ada.gpt, "Trip", experienced_at=given)
    assert ada.gpt.fetch(id=saved["experience_id"])["metadata"]["experienced_at"] == given
    assert [hit["date"] for hit in ada.gpt.search(since=found_in[0], until=found_in[1])["results"]] == [given]
    assert ada.gpt.search(since=missed_in[0], until=missed_in[1])["results"] == []


def test_withdrawing_an_alias_lists_what_it_may_have_misfiled(ada):
    tell(ada.gpt, "billing", "Written in Go.")
    ada.gpt.enrich_subject(subject="billing", aliases=["ledger"])
    misfiled = tell(ada.claude, "ledger", "Written in Rust.", facts={"language": "Rust"})
    assert misfiled["attached_to"]["name"] == "billing"
    reply = ada.gpt.enrich_subject(subject="billing", withdraw_aliases=["ledger"])
    assert [line["id"] for line in reply["maybe_misfiled"]] == [misfiled["experience_id"]]
    ada.gpt.correct_experience(id=misfiled["experience_id"], subject="ledger", person_said="That is the ledger.")
    assert (holding(ada.gpt, "billing", "language"), holding(ada.gpt, "ledger", "language")) == ([], ["Rust"])


def test_an_outdated_note_is_marked_wherever_it_is_read(ada):
    old = tell(ada.gpt, "queue", "Decided on RabbitMQ.", facts={"broker": "RabbitMQ"}, valid_from="2025")
    tell(ada.gpt, "queue", "Moved to SQS.", facts={"broker": "SQS"}, valid_from="2026")
    assert [note.get("superseded") for note in ada.claude.check_plan(subjects=["queue"])["notes"]] == [None, ["broker"]]
    assert ada.claude.fetch(id=old["experience_id"])["metadata"]["superseded"] == ["broker"]
    assert "(no longer holds: broker): Decided on RabbitMQ." in ada.claude.fetch(id=old["subject_id"])["text"]
