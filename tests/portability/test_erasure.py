import pytest
from django.test import Client

from accounts.models import Account, Membership
from testgraph.kernel.models import Space
from testgraph.textindex import writing
from tests import world
from tests.cast import CLAUDE, GEMINI, GPT, Ai, command, refused, tables_holding
from tests.comparing import beliefs, space_of

WORD = "plugh"
PLANTED = {
    "subject": f"Place {WORD}",
    "text": f"My {WORD} story.",
    "subject_type": f"kind {WORD} > sort {WORD}",
    "context": WORD,
    "located_in": f"Town {WORD}",
    "identifiers": {WORD: WORD},
    "facts": {WORD: 1, "note": WORD},
    "reason": WORD,
    "idempotency_key": WORD,
}


@pytest.fixture(autouse=True)
def file_the_index_early(monkeypatch):
    monkeypatch.setattr(writing, "MAX_PENDING_ROWS", 2)


def test_a_planted_word_is_in_no_table_afterwards(owner, gpt, claude, team, teammate):
    saved = gpt.save_experience(**PLANTED)
    id, theirs = saved["experience_id"], teammate.ai(GEMINI, team)
    gpt.correct_experience(id=id, text=f"My longer {WORD} story.", reason=WORD)
    claude.save_assessment(experience_id=id, text=WORD, data={WORD: WORD})
    claude.classify(saved["subject_id"], f"sort {WORD}", evidence=[{"id": id, "quote": WORD}], idempotency_key="k")
    claude.take_stance(claim_id=saved["facts"][1]["claim_id"], stance="agree")
    owner.rule(
        gpt.create_deliberation(question="Sure?", claim_id=saved["claim_id"])["deliberation_id"],
        "accept_one",
        saved["claim_id"],
    )
    copy_id = owner.act("share", id, to_space=team.id) and theirs.search()["results"][0]["id"]
    theirs.save_assessment(experience_id=copy_id, text=WORD)
    theirs.create_deliberation(question="Is this so?", evidence=[{"id": copy_id, "quote": WORD}])
    assert len(tables_holding(WORD)) >= 14
    owner.act("erase", id)
    assert tables_holding(WORD) == []
    assert gpt.titles() == theirs.titles() == gpt.vocabulary_index()["items"] == []
    assert gpt.save_experience(**PLANTED)["receipt"] == saved["receipt"]
    with refused("CONFLICT", "erased"):
        gpt.correct_experience(id=id, restore=True)
    assert tables_holding(WORD) == []


def test_other_peoples_words_stay_and_the_question_is_settled_again(owner, team, teammate):
    mine, theirs = owner.ai(GPT, team), teammate.ai(CLAUDE, team)
    id = mine.save("Tasca", f"A {WORD} night.", "bar", facts={"mood": WORD})["experience_id"]
    kept = theirs.save(
        "Tasca", "Fine soup.", "restaurant", reason="They serve dinner.", evidence=[{"id": id, "quote": WORD}]
    )
    assert kept["status"] == "disputed"
    teammate.act("erase", id, status=403)
    owner.act("erase", id)
    story = theirs.about(kept["claim_id"])
    assert (story["status"], story["stances"][0]["reason"], story["evidence"][0]["text"]) == (
        "proposed",
        "They serve dinner.",
        "Fine soup.",
    )
    assert (theirs.titles("tasca"), tables_holding(WORD)) == (["Tasca"], [])


def test_what_rests_on_other_things_too_stays(owner, gpt):
    gpt.relate(("Tasca", "located_in", "Lisbon"))
    gpt.enrich_subject(subject="Tasca", facts={"seats": 20})
    first = gpt.save("Tasca", WORD, "restaurant", facts={"seats": 20, "open": True})
    gpt.save("Tasca", "Second visit.", "restaurant", facts={"open": True})
    owner.act("erase", first["experience_id"])
    subject = gpt.about(first["subject_id"])
    assert (subject["classification"]["subject_type"], subject["classification"]["status"]) == (
        "restaurant",
        "proposed",
    )
    assert [(fact["field"], fact["status"]) for fact in subject["facts"]] == [
        ("seats", "proposed"),
        ("open", "proposed"),
    ]


def test_an_erased_space_restores_with_what_stayed_and_without_what_went(owner, gpt, tmp_path):
    gpt.save("Tram 28", "Packed by ten.", "transportation > tram", facts={"line": 28})
    owner.act("erase", gpt.save_experience(**PLANTED)["experience_id"])
    export = tmp_path / "space.jsonl"
    command("export_space", export, "--user", "olive")
    assert WORD not in export.read_text()
    assert command("verify", export).startswith("OK")

    assert ", 0 skipped" in command("import_space", export, "--user", "copy")
    assert beliefs(space_of("copy")) == beliefs(owner.space)
    assert tables_holding(WORD) == []
    assert Ai(Account.objects.get(username="copy"), GPT).titles() == ["Tram 28"]


def test_erasing_an_account_leaves_none_of_its_words_and_all_of_the_others(owner, team, teammate):
    owner.web.post("/account/name", {"name": WORD})
    ai = world.fill(owner, owner.space, WORD)["ais"][0]
    for space in (team, Space.objects.get(kind="commons")):
        mine, theirs = owner.ai(f"{WORD}/{WORD}", space), teammate.ai(CLAUDE, space)
        mine.save_experience(**PLANTED)
        mine.relate((f"Cause {WORD}", WORD, f"Effect {WORD}"))
        mine.save("Shared", WORD, "transport > ferry")
        case = theirs.save("Shared", "Their words.", "transport > bus")["classification"]["deliberation_id"]
        mine.submit_contribution(deliberation_id=case, kind="critique", text=WORD)
    assert owner.web.post("/account/erase").status_code == 400
    owner.web.post("/account/erase", {"confirm": "erase"})
    assert tables_holding(WORD) == tables_holding("olive") == []
    assert (ai.post("search", {}).status_code, owner.web.get("/review").status_code) == (401, 302)
    [hit] = theirs.search(query="words", subject_type="transport")["results"]
    assert (hit["title"], hit["type_status"], Membership.objects.get(space=team).is_owner) == (
        "Shared",
        "proposed",
        True,
    )


def test_the_development_reset(owner, gpt, settings):
    world.fill(owner, owner.space)
    assert {
        Client(enforce_csrf_checks=True).post("/development/reset").status_code,
        owner.web.get("/development/reset").status_code,
    } == {404}
    settings.ENABLE_DEVELOPMENT_RESET = True
    assert owner.web.post("/development/reset").status_code == 403
    owner.account.is_superuser, settings.IS_PUBLIC = True, True
    owner.account.save()
    assert owner.web.post("/development/reset").status_code == 403
    settings.IS_PUBLIC = False
    assert owner.web.get("/development/reset").status_code == 200
    assert gpt.titles()


def test_facts_that_rested_on_an_erased_public_text_leave_each_spaces_search(owner, stranger, teammate):
    public = owner.public_ai(GPT).save("Tasca", "They do sardines.")["experience_id"]
    readers = [person.ai(CLAUDE) for person in (stranger, teammate)]
    for ai in readers:
        ai.save("Lunch")
        ai.enrich_subject(subject="Lunch", facts={"dish": "sardines"}, evidence=[public])
        assert ai.titles("sardines", space="personal") == ["Lunch"]
    owner.act("erase", public)
    assert [ai.titles("sardines", space="personal") for ai in readers] == [[], []]
